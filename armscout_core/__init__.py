"""What every node and command shares: robots, tasks, the safety law, runs and checkpoints."""
