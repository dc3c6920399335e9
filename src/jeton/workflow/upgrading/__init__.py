"""The parts of `jeton upgrade`: what is installed, what a course began from, and merging."""
