"""What the nodes share. All but `topics` and `transport` need ROS."""
