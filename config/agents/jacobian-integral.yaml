# It learns nothing, so one practice is as good as any number.
"*recover":
  episodes: 1
  faults: none
