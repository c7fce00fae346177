"""Following a timed motion or a moving goal."""
