"""The bridge to a LeRobot follower arm. LeRobot is imported only once the node runs."""
