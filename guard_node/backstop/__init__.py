"""A second process that sends the driver's own stop if the guard is killed or frozen while it drives."""
