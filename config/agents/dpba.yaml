all tasks:
  shaping_scale: 0.01  # the best of config/experiments/tuning/shaping-scale.yaml
