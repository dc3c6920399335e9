"""Grades one submission: finds it, rebuilds it, runs it and checks it with pytest."""
