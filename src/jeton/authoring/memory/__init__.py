"""What dry runs remember."""
