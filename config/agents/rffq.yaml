# `rffq`, where it differs from the schema's defaults.
all tasks:
  velocity_length_scale: 1
  action_length_scale: 1
mountain-car:
  features: 300
  state_length_scale: 0.3
  gamma: 0.99
