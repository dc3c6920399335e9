"""Live links to Moodle and Canvas. Only `wire` and the two sites import httpx."""
