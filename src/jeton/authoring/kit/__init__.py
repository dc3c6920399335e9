"""The parts of the students' `labkit.py` that serve a person at a notebook.

A release joins them to `jeton.labkit` (see `jeton.authoring.joining`). So they import only the
standard library, `jeton.labkit` and each other, by name, and no two define the same name.
"""
