"""From measurements of an arm to a `CalibratedModel` with its diagnosis. No ROS, and no files."""
