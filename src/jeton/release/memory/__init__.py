"""What the gate remembers of its last run, so that a dry run repeats only what an edit touched."""
