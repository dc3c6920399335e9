"""Jeton: a tokenization course that grades itself."""

from jeton import former_names

former_names.install()
