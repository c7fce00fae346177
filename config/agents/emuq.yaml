# `emuq`, where it differs from the schema's defaults, which suit jaco-reach.
jaco-reach-weak:
  state_length_scale: 0.15
  velocity_length_scale: 0.5
  action_length_scale: 2
  eta: 0.95
  pessimism: 0.3
  optimism: 0  # weak motors need one push held for seconds, and optimism keeps changing it
jaco-button:  # nothing is relabelled, so the hand itself must pass through every place
  actions: hand_velocity
  features: 1000
  hand_speed: 2
  hand_response_time: 0.4
  hand_length_scale: 1.3
  eta: 0.7
  episodes: 50
reach:  # other arms sweep more goal widths than the Jaco
  state_length_scale: 0.14
  nearest_steps: 4
mountain-car:
  features: 300
  state_length_scale: 0.3
  action_length_scale: 1
  gamma: 0.99
  eta: 0.99
  optimism: 0
# The best of config/experiments/tuning/goal-only.yaml.
single-pendulum: {pessimism: 0, optimism: 0}
mountain-car-hard: {pessimism: 0, optimism: 0, action_levels: 2, action_length_scale: 1}
double-pendulum: {pessimism: 0, optimism: 0, dull_failures: true, state_length_scale: 0.3, eta: 0.9}
cartpole-swing-up: {pessimism: 0, optimism: 0, dull_failures: true, state_length_scale: 0.3, eta: 0.9}
lunar-lander: {pessimism: 0, optimism: 300}
reacher: {pessimism: 0, optimism: 0, action_levels: 2, action_length_scale: 1}
hopper: {pessimism: 0, optimism: 0, action_levels: 2, action_length_scale: 1, state_length_scale: 0.2, dull_failures: true}
