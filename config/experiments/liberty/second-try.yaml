# The setting is the best on this task in config/experiments/tuning/metric.yaml.
title: Rewards 40 steps late, with a metric that learns ten times as long
agents:
  liberty-paper, 10 passes: {agent: liberty-paper, metric_passes: 10}
  ppo:
  random: {episodes: 100}
tasks: [HalfCheetah-v5]
settings: {reward_delay: 40}
seeds: 10
measure: training_return
curve: return
sizes:
  small: {seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
