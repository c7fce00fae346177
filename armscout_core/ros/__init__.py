"""What the nodes share. Nothing outside this package and the nodes imports ROS."""
