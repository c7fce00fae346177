"""A run's result: its fields, its report and its pictures."""
