title: EMU-Q, table 1. Seven goal-only domains
agents:
  emuq:
  emuq-paper:
  vime:
  dora:
  RFF-Q, classic reward: {agent: rffq-classic}
  ε-greedy: {agent: rffq}
  random:
tasks: [single-pendulum, mountain-car-hard, double-pendulum, cartpole-swing-up, lunar-lander, reacher, hopper]
seeds: 20
settings: {episodes: 100, until_goal: true}
measure: first_goal_episode
sizes:
  small: {seeds: 1, settings: {steps: 16, rollout_steps: 16, features: 20}}
paper:  # Morere and Ramos, CoRL 2018, table 1
  single-pendulum:
    emuq-paper: {found: 1, mean: 1.80, std: 1.07}
    vime: {found: 0.95, mean: 2.05, std: 2.04}
    dora: {found: 0.35, mean: 3.00, std: 4.11}
    RFF-Q, classic reward: {found: 1, mean: 1.0, std: 0}
  mountain-car-hard:
    emuq-paper: {found: 1, mean: 2.95, std: 0.38}
    vime: {found: 0.65, mean: 5.08, std: 2.43}
    dora: {found: 0}
    RFF-Q, classic reward: {found: 1, mean: 8.6, std: 8.05}
  double-pendulum:
    emuq-paper: {found: 1, mean: 1.10, std: 0.30}
    vime: {found: 0.9, mean: 3.61, std: 2.75}
    dora: {found: 0}
    RFF-Q, classic reward: {found: 1, mean: 4.20, std: 2.25}
  cartpole-swing-up:
    emuq-paper: {found: 0.9, mean: 12.40, std: 16.79}
    vime: {found: 0.65, mean: 3.23, std: 2.66}
    dora: {found: 0.35, mean: 48.71, std: 30.44}
    RFF-Q, classic reward: {found: 1, mean: 9.70, std: 12.39}
  lunar-lander:
    emuq-paper: {found: 1, mean: 28.75, std: 29.57}
    vime: {found: 0.75, mean: 4.47, std: 2.47}
    dora: {found: 0.3, mean: 35.17, std: 31.38}
    RFF-Q, classic reward: {found: 0.95, mean: 19.15, std: 24.06}
  reacher:
    emuq-paper: {found: 1, mean: 19.70, std: 20.69}
    vime: {found: 0.95, mean: 3.68, std: 2.03}
    dora: {found: 0.35, mean: 1.00, std: 0}
    RFF-Q, classic reward: {found: 0.95, mean: 26.55, std: 25.58}
  hopper:
    emuq-paper: {found: 0.6, mean: 52.85, std: 39.32}
    vime: {found: 0.4, mean: 5.62, std: 3.35}
    dora: {found: 0.2, mean: 30.50, std: 11.80}
    RFF-Q, classic reward: {found: 0.8, mean: 41.15, std: 35.72}
