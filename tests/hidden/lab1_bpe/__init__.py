"""Checks of lab 1. The files are numbered so that a helper is checked before what uses it."""
