"""What makes the guard stop by itself: bad joint states, wrong motion, and its own lateness."""
