"""Where results are kept: reports, marks and the gradebook, with its backups."""
