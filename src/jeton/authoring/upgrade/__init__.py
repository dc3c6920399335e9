"""`jeton upgrade`: bringing the installed labs into a course."""
