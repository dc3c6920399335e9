"""Marking by question: the queues, the rules for a save, and who works on what."""
