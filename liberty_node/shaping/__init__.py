"""LIBERTY's shaping reward, its metric, and the base that it shares with the baselines' bonuses."""
