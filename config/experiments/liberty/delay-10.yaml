title: Rewards 10 steps late, on all six tasks
agents:
  liberty:
  liberty-paper:
  ppo:
  random: {episodes: 100}
tasks: [HalfCheetah-v5, Hopper-v5, Walker2d-v5, Ant-v5, Humanoid-v5, Swimmer-v5]
settings: {reward_delay: 10}
seeds: 3
measure: training_return
curve: return
sizes:
  small: {tasks: [Hopper-v5], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
