"""Jeton: a tokenization course that grades itself."""
