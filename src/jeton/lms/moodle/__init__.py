"""Moodle's downloads, worksheet and web services."""
