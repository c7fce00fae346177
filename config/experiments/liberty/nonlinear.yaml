title: Late rewards that are not linear in the observation
agents:
  liberty:
  liberty-paper:
  ppo:
  ppo, paid at once: {agent: ppo, reward_delay: 1}
  random: {episodes: 100}
tasks: [Pendulum-v1, Reacher-v5]
settings: {reward_delay: 40, steps: 150000}
seeds: 5
measure: training_return
curve: return
sizes:
  small: {agents: [liberty], tasks: [Reacher-v5], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
