"""PPO, LIBERTY's reward shaping, the additions that solve Fetch, and their node."""
