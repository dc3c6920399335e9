"""The formats of Moodle, Canvas and Gradescope."""
