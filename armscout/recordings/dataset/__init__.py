"""LeRobot datasets, versions 2.1 and 3.0: `reader.read_dataset`, and its parts."""
