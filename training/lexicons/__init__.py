"""Ways to put a language into the shared space."""
