title: Tuning. The size of each bonus
agents: [liberty-paper, icm, rnd, ngu, ride, dpba]
tasks: [HalfCheetah-v5]
vary: shaping_scale
values: [0.001, 0.01, 0.1, 1]
seeds: 2
first_seed: 100
settings: {reward_delay: 40, steps: 200000}
measure: training_return
sizes:
  small: {agents: [icm], values: [1], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
