"""Names the faults in an arm's dynamics, and tells them from the ways in which healthy arms differ."""
