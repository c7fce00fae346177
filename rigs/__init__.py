"""Set-ups that the tests and the benchmarks share. They are not installed."""
