title: Rewards 40 steps late, with both potentials
agents: [liberty]
tasks: [HalfCheetah-v5, Hopper-v5, Walker2d-v5]
settings: {reward_delay: 40}
seeds: 5
measure: training_return
curve: return
sizes:
  small: {tasks: [Hopper-v5], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
