"""The interface of an agent, and the episodes, runs and checkpoints that all agents share."""
