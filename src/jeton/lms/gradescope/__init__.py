"""Gradescope's autograder and downloads."""
