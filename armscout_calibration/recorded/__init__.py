"""`scout`'s estimator, fed from a recording of any motion instead of from its own practice."""
