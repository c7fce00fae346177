all tasks:
  shaping_scale: 0.001  # the best of config/experiments/tuning/shaping-scale.yaml
