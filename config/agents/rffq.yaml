# `rffq`, where it differs from the schema's defaults.
all tasks:
  velocity_length_scale: 1
  action_length_scale: 1
mountain-car:
  features: 300
  state_length_scale: 0.3
  gamma: 0.99
# The best of config/experiments/tuning/goal-only.yaml.
single-pendulum: {learning_rate: 0.1, epsilon: 0.1, action_levels: 3}
mountain-car-hard: {learning_rate: 0.1, epsilon: 0.1, action_levels: 2}
double-pendulum: {learning_rate: 0.1, epsilon: 0.1, action_levels: 2}
cartpole-swing-up: {learning_rate: 0.5, epsilon: 0.1, action_levels: 2}
lunar-lander: {learning_rate: 0.5, epsilon: 0.3, action_levels: 2}
reacher: {learning_rate: 0.1, epsilon: 0.3, action_levels: 3}
hopper: {learning_rate: 0.1, epsilon: 0.1, action_levels: 3}
