"""`armscout export`: a run's calibrated model of its arm, as a file that a planner can load."""
