# One episode is one practice.
all tasks:
  episodes: 1
  faults: none
