"""The guard's links to drivers over ROS, one for each kind of command message."""
