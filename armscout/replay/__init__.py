"""What a bag can answer: the audit, regression, drift, the off-policy estimate, and their report."""
