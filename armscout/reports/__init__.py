"""What the commands say and draw about a run."""
