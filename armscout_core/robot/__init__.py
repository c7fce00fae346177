"""An arm and its damage: the profile, the model, its kinematics, and what a driver reports. No task."""
