# Eight settings for each agent. config/agents/ holds the best on each task: the fewest episodes spent.
title: Tuning. The goal-only domains
agents:
  emuq 1: {agent: emuq-paper, clip_targets: true, optimism: 0}
  emuq 2: {agent: emuq-paper, clip_targets: true, optimism: 300}
  emuq 3: {agent: emuq-paper, clip_targets: true, optimism: 0, dull_failures: true}
  emuq 4: {agent: emuq-paper, clip_targets: true, optimism: 0, dull_failures: true, state_length_scale: 0.3, eta: 0.9}
  emuq 5: {agent: emuq-paper, clip_targets: true, optimism: 0, action_levels: 2, action_length_scale: 1}
  emuq 6: {agent: emuq-paper, clip_targets: true, optimism: 0, action_levels: 2, action_length_scale: 1, state_length_scale: 0.2, dull_failures: true}
  emuq 7: {agent: emuq-paper, clip_targets: true, optimism: 0, action_levels: 2, action_length_scale: 1, state_length_scale: 0.1, eta: 0.9}
  emuq 8: {agent: emuq-paper, clip_targets: true, optimism: 0, action_levels: 3}
  vime 1: {agent: vime, shaping_scale: 0.01, rollout_steps: 100, initial_std: 1}
  vime 2: {agent: vime, shaping_scale: 0.01, rollout_steps: 100, initial_std: 3}
  vime 3: {agent: vime, shaping_scale: 0.01, rollout_steps: 500, initial_std: 1}
  vime 4: {agent: vime, shaping_scale: 0.01, rollout_steps: 500, initial_std: 3}
  vime 5: {agent: vime, shaping_scale: 1, rollout_steps: 100, initial_std: 1}
  vime 6: {agent: vime, shaping_scale: 1, rollout_steps: 100, initial_std: 3}
  vime 7: {agent: vime, shaping_scale: 1, rollout_steps: 500, initial_std: 1}
  vime 8: {agent: vime, shaping_scale: 1, rollout_steps: 500, initial_std: 3}
  dora 1: {agent: dora, eta: 0.9, count_rate: 0.03, temperature: 0.1}
  dora 2: {agent: dora, eta: 0.9, count_rate: 0.03, temperature: 10}
  dora 3: {agent: dora, eta: 0.9, count_rate: 0.3, temperature: 0.1}
  dora 4: {agent: dora, eta: 0.9, count_rate: 0.3, temperature: 10}
  dora 5: {agent: dora, eta: 0.99, count_rate: 0.03, temperature: 0.1}
  dora 6: {agent: dora, eta: 0.99, count_rate: 0.03, temperature: 10}
  dora 7: {agent: dora, eta: 0.99, count_rate: 0.3, temperature: 0.1}
  dora 8: {agent: dora, eta: 0.99, count_rate: 0.3, temperature: 10}
  classic 1: {agent: rffq, reward: classic, learning_rate: 0.1, epsilon: 0.1, action_levels: 2}
  classic 2: {agent: rffq, reward: classic, learning_rate: 0.1, epsilon: 0.1, action_levels: 3}
  classic 3: {agent: rffq, reward: classic, learning_rate: 0.1, epsilon: 0.3, action_levels: 2}
  classic 4: {agent: rffq, reward: classic, learning_rate: 0.1, epsilon: 0.3, action_levels: 3}
  classic 5: {agent: rffq, reward: classic, learning_rate: 0.5, epsilon: 0.1, action_levels: 2}
  classic 6: {agent: rffq, reward: classic, learning_rate: 0.5, epsilon: 0.1, action_levels: 3}
  classic 7: {agent: rffq, reward: classic, learning_rate: 0.5, epsilon: 0.3, action_levels: 2}
  classic 8: {agent: rffq, reward: classic, learning_rate: 0.5, epsilon: 0.3, action_levels: 3}
  ε-greedy 1: {agent: rffq, learning_rate: 0.1, epsilon: 0.1, action_levels: 2}
  ε-greedy 2: {agent: rffq, learning_rate: 0.1, epsilon: 0.1, action_levels: 3}
  ε-greedy 3: {agent: rffq, learning_rate: 0.1, epsilon: 0.3, action_levels: 2}
  ε-greedy 4: {agent: rffq, learning_rate: 0.1, epsilon: 0.3, action_levels: 3}
  ε-greedy 5: {agent: rffq, learning_rate: 0.5, epsilon: 0.1, action_levels: 2}
  ε-greedy 6: {agent: rffq, learning_rate: 0.5, epsilon: 0.1, action_levels: 3}
  ε-greedy 7: {agent: rffq, learning_rate: 0.5, epsilon: 0.3, action_levels: 2}
  ε-greedy 8: {agent: rffq, learning_rate: 0.5, epsilon: 0.3, action_levels: 3}
tasks: [single-pendulum, mountain-car-hard, double-pendulum, cartpole-swing-up, lunar-lander, reacher, hopper]
seeds: 4
first_seed: 100
settings: {episodes: 15, until_goal: true}
measure: first_goal_episode
sizes:
  small: {agents: [emuq 3, dora 1], tasks: [hopper], seeds: 1, settings: {steps: 16, features: 20}}
