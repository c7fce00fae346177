all tasks:
  shaping_scale: 0.01
