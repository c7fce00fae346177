"""Which joint angles an arm may take."""
