"""Finding the line at fault in a wrong answer, by trying small edits to it. No score changes."""
