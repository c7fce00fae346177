all tasks:
  action_levels: 3  # the EMU-Q paper ran DORA on discrete actions
# The best of config/experiments/tuning/goal-only.yaml.
single-pendulum: {eta: 0.99, count_rate: 0.3, temperature: 0.1}
mountain-car-hard: {eta: 0.9, count_rate: 0.03, temperature: 0.1}
double-pendulum: {eta: 0.99, count_rate: 0.3, temperature: 0.1}
cartpole-swing-up: {eta: 0.9, count_rate: 0.3, temperature: 0.1}
lunar-lander: {eta: 0.9, count_rate: 0.3, temperature: 10}
reacher: {eta: 0.9, count_rate: 0.3, temperature: 0.1}
hopper: {eta: 0.99, count_rate: 0.03, temperature: 10}
