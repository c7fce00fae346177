"""Every agent and task by name, and training and scoring them in simulation, with no ROS."""
