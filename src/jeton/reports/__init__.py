"""Pages for people: feedback for a student, the class report for the instructor."""
