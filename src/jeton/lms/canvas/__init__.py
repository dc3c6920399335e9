"""Canvas's downloads, gradebook and API."""
