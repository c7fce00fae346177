"""Our addition: learning from stored steps with relabelled goals, in place of PPO."""
