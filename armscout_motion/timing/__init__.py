"""How fast an arm may move along a path."""
