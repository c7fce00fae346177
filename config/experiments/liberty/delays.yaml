title: Rewards 10 to 30 steps late
agents: [liberty, ppo]
tasks: [HalfCheetah-v5, Hopper-v5, Walker2d-v5]
vary: reward_delay
values: [10, 20, 30]
seeds: 3
measure: training_return
curve: return
sizes:
  default: {tasks: [HalfCheetah-v5]}
  small: {tasks: [Hopper-v5], values: [10], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
