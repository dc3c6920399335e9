"""Runs untrusted cells: a warm process, confined children and a plain-data channel."""
