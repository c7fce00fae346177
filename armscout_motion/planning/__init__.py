"""Finding a valid path between configurations."""
