title: LIBERTY, appendix D. Fetch
agents:
  liberty:
  liberty-paper:
  ppo:
  icm:
  rnd:
  ngu:
  ride:
  dpba:
  random: {episodes: 100}
tasks: [fetch-push, fetch-pick-and-place, fetch-slide]
seeds: 10
settings: {threads: 1}
measure: success_rate
eval_episodes: 200
curve: success
sizes:
  default: {agents: [liberty, liberty-paper, ppo, rnd, random], tasks: [fetch-push], seeds: 3}
  small: {agents: [liberty, ride], seeds: 1, eval_episodes: 1, settings: {steps: 200, envs: 2, epochs: 1}}
