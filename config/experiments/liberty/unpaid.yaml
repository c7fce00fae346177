title: Our potential for late rewards, with and without LIBERTY's
agents:
  liberty:
  Unpaid reward alone: {agent: liberty, shaping_scale: 0}
tasks: [HalfCheetah-v5, Hopper-v5, Walker2d-v5]
settings: {reward_delay: 40}
seeds: 5
measure: training_return
curve: return
sizes:
  small: {tasks: [Hopper-v5], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
