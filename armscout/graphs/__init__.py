"""Which nodes a launch file or the demo starts, and with which parameters."""
