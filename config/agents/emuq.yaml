# `emuq`, where it differs from the schema's defaults, which suit jaco-reach.
jaco-reach-weak:
  state_length_scale: 0.15
  velocity_length_scale: 0.5
  action_length_scale: 2
  eta: 0.95
  pessimism: 0.3
  optimism: 0  # weak motors need one push held for seconds, and optimism keeps changing it
mountain-car:
  features: 300
  state_length_scale: 0.3
  action_length_scale: 1
  gamma: 0.99
  eta: 0.99
  optimism: 0
