"""Reading a submission: which file counts, and which cell answers what. Nothing is run here."""
