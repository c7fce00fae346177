# For the EMU-Q paper's domains, where each episode counts: one environment, and an update every 500 steps.
all tasks:
  envs: 1
  rollout_steps: 500
  minibatch: 100
  epochs: 10
  initial_std: 1
  decay_share: 0
  shaping_scale: 0.01
