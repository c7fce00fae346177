all tasks:
  shaping_scale: 0.1  # the best of config/experiments/tuning/shaping-scale.yaml
