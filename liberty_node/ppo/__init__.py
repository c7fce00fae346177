"""PPO: the agent, its update and its objective."""
