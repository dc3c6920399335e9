"""Finding the line at fault in a wrong answer."""
