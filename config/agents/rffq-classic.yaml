# `rffq-classic`: RFF-Q on a goal-only domain's classic reward.
all tasks:
  reward: classic
# The best of config/experiments/tuning/goal-only.yaml.
single-pendulum: {learning_rate: 0.5, epsilon: 0.1, action_levels: 2}
mountain-car-hard: {learning_rate: 0.5, epsilon: 0.1, action_levels: 2}
double-pendulum: {learning_rate: 0.5, epsilon: 0.3, action_levels: 3}
cartpole-swing-up: {learning_rate: 0.1, epsilon: 0.1, action_levels: 2}
lunar-lander: {learning_rate: 0.1, epsilon: 0.1, action_levels: 2}
reacher: {learning_rate: 0.1, epsilon: 0.3, action_levels: 2}
hopper: {learning_rate: 0.5, epsilon: 0.3, action_levels: 2}
