title: Rewards 40 steps late, with each potential alone
agents:
  Unpaid reward alone: {agent: liberty, shaping_scale: 0}
  Metric alone, on earned rewards: {agent: liberty-paper, earned_in_metric: true}
tasks: [HalfCheetah-v5, Hopper-v5, Walker2d-v5]
settings: {reward_delay: 40}
seeds: 3
measure: training_return
curve: return
sizes:
  default: {tasks: [HalfCheetah-v5, Hopper-v5]}
  small: {tasks: [Hopper-v5], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
