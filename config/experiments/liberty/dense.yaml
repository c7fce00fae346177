title: LIBERTY, figure 3. Dense rewards
agents:
  liberty:
  ppo:
  liberty-paper:
  No inverse dynamics: {agent: liberty-paper, inverse_dynamics: false}
  icm:
  rnd:
  ngu:
  ride:
  dpba:
  random: {episodes: 100}
tasks: [HalfCheetah-v5, Hopper-v5, Walker2d-v5, Ant-v5, Humanoid-v5, Swimmer-v5]
seeds: 10
measure: training_return
curve: return
sizes:
  default: {agents: [liberty, ppo, random], tasks: [HalfCheetah-v5, Hopper-v5], seeds: 3}
  small: {agents: [ppo, liberty-paper], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
