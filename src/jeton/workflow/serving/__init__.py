"""What `jeton serve` does for students, with nothing of HTTP but its statuses."""
