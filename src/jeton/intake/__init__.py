"""Taking in students' work, from any source."""
