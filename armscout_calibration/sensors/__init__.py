"""The hand signals that a cell may have. Each takes measurements, and watches a finished model."""
