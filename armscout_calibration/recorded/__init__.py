"""The `Calibrator` fed from a recorded motion, and what only a whole recording can give."""
