"""`armscout export`: a run's corrected model of its arm, as a file that a planner can load."""
