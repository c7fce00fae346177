title: Tuning. The size of LIBERTY's potential, and how long its metric learns
agents:
  ppo:
  1 pass, size 0.1: {agent: liberty-paper}
  1 pass, size 1: {agent: liberty-paper, shaping_scale: 1}
  10 passes, size 0.01: {agent: liberty-paper, metric_passes: 10, shaping_scale: 0.01}
  10 passes, size 0.1: {agent: liberty-paper, metric_passes: 10}
  10 passes, size 1: {agent: liberty-paper, metric_passes: 10, shaping_scale: 1}
tasks: [HalfCheetah-v5, Hopper-v5]
seeds: 2
first_seed: 100
settings: {reward_delay: 40, steps: 300000}
measure: training_return
sizes:
  small: {agents: ["10 passes, size 1"], tasks: [Hopper-v5], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
