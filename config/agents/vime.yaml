# For the EMU-Q paper's domains, where each episode counts: one environment, and an update every 500 steps.
all tasks:
  envs: 1
  rollout_steps: 500
  minibatch: 100
  epochs: 10
  initial_std: 1
  decay_share: 0
  shaping_scale: 0.01
# The best of config/experiments/tuning/goal-only.yaml.
single-pendulum: {shaping_scale: 0.01, rollout_steps: 100, initial_std: 3}
mountain-car-hard: {shaping_scale: 1, rollout_steps: 100, initial_std: 1}
double-pendulum: {shaping_scale: 1, rollout_steps: 100, initial_std: 3}
cartpole-swing-up: {shaping_scale: 0.01, rollout_steps: 100, initial_std: 1}
lunar-lander: {shaping_scale: 0.01, rollout_steps: 500, initial_std: 1}
reacher: {shaping_scale: 0.01, rollout_steps: 100, initial_std: 1}
hopper: {shaping_scale: 0.01, rollout_steps: 100, initial_std: 1}
