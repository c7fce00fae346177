title: Rewards 40 steps late, on the paper's other tasks
agents:
  liberty:
  ppo:
  random: {episodes: 100}
tasks: [Swimmer-v5, Humanoid-v5]
settings: {reward_delay: 40}
seeds: 3
measure: training_return
curve: return
sizes:
  small: {tasks: [Swimmer-v5], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
