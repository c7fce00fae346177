"""The guard's side of `armscout check`: it judges the feedback, and then pulses each joint."""
