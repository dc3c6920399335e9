"""Moodle, Canvas, Gradescope and spreadsheets: their files in and out."""
