# One episode is one practice.
all tasks:
  episodes: 1
