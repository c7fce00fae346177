"""The safety law's limits, one class each."""
