"""What a `Recording` shows of the arm, its limits, its timing and a policy. Nothing here opens a file."""
