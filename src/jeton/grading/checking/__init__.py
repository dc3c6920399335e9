"""How a check talks to a notebook in another process, and compares what it answers."""
