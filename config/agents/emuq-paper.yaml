# `emuq-paper`: none of our additions. The paper gives no settings for its Jaco task, so those are ours.
all tasks:
  actions: torque
  relabel: false
  pessimism: 0
  optimism: 0
  clip_targets: false
jaco-reach-weak:
  state_length_scale: 0.15
  velocity_length_scale: 0.5
  action_length_scale: 2
  eta: 0.95
mountain-car:  # the paper's table 2
  features: 300
  state_length_scale: 0.3
  action_length_scale: 10
  gamma: 0.99
  eta: 0.99
