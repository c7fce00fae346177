title: LIBERTY, figure 4. Coverage without rewards
agents: [liberty-paper, icm, rnd, ngu, ride, dpba, ppo]  # with nothing to learn from, ppo is chance
tasks: [HalfCheetah-v5, Hopper-v5, Walker2d-v5, Ant-v5, Humanoid-v5, Swimmer-v5]
seeds: 10
settings: {reward: none, shaping_scale: 0.1}  # one size for all, with no reward to weigh it against
measure: coverage
curve: coverage
sizes:
  default: {tasks: [HalfCheetah-v5], seeds: 3, settings: {steps: 300000}}
  small: {tasks: [HalfCheetah-v5], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
paper:  # Wang et al., NeurIPS 2023, section 6.1: percent of 100 bins that it does not describe
  HalfCheetah-v5:
    liberty-paper: {mean: 72}
    icm: {mean: 37}
    rnd: {mean: 53}
    ngu: {mean: 65}
    ride: {mean: 69}
    dpba: {mean: 22}
