"""What a task is composed of. A part that a task lacks is None."""
