# `ppo`, where it differs from the schema's defaults. `liberty-paper` and `liberty` start from these.
all tasks:
  steps: 1000000
jaco-re*: &reaching
  rollout_steps: 64
  minibatch: 128
  gamma: 0.9
  gae_lambda: 0.9
  initial_std: 1
  activation: elu
  steps: 20000
reach: *reaching
jaco-button:
  envs: 1
  rollout_steps: 250
  minibatch: 64
  epochs: 10
  gamma: 0.9
  gae_lambda: 0.9
  initial_std: 1
  activation: elu
  steps: 9000
  live_steps: 250
  live_learning_rate: 0.001
mountain-car:
  initial_std: 1
  steps: 200000
fetch-*: &at-a-table
  envs: 128
  rollout_steps: 50
  epochs: 3
  minibatch: 800
  gamma: 0.95
  gae_lambda: 0.9
  initial_std: 0.7
  hidden_size: 128
  activation: elu
jaco-push: *at-a-table
fetch-reach:
  steps: 150000
fetch-pick-and-place:
  steps: 2500000
fetch-slide:
  gamma: 0.98
  steps: 6000000
ALE/*:
  envs: 8
  epochs: 4
  learning_rate: 0.00025
  clip_range: 0.1
  entropy_weight: 0.01
  activation: elu
  clip_rewards: true
  steps: 2500000
with reward_topic:  # a node then starts from nothing, and not from a trained policy
  minibatch: 64
  epochs: 10
  live_steps: 250
  live_learning_rate: 0.001
