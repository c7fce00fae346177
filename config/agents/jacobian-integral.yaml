# It learns nothing, so one practice is as good as any number.
all tasks:
  episodes: 1
  faults: none
