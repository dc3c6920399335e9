"""Confined processes that run notebooks, and the channel to them."""
