"""Running a rebuilt notebook's cells, and then its checks."""
