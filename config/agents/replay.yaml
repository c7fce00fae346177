# Where `liberty` differs from `liberty-ppo`: it learns by replay, which needs far fewer steps.
fetch-p* with targets:  # Push and PickAndPlace
  replay_updates: 0.5
  shaping_scale: 0
  hindsight_weight: 0
  activation: relu
  envs: 16
  minibatch: 256
  initial_std: 0.2
  live_steps: 200
  live_learning_rate: 0.001
fetch-push with targets:
  steps: 50000
fetch-pick-and-place with targets:
  action_cost: 0.1  # it drops the object less often, but on Push it would stop exploring
  steps: 160000
