# One episode is one practice.
"*recover":
  episodes: 1
  faults: none
