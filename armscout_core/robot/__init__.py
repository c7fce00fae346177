"""An arm, its damage and its calibration, and the joint states that a driver reports. No task."""
