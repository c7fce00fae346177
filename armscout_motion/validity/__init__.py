"""Which configurations an arm may take, and which it may pass through."""
