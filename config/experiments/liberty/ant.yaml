title: Ant, with rewards 40 steps late
agents:
  liberty:
  All inputs: {agent: liberty, first_inputs: 0}
  ppo, liberty's settings:
    agent: ppo
    first_inputs: 27
    initial_std: 0.4
    learning_rate: 0.0005
    gamma: 0.98
    gae_lambda: 0.9
    activation: elu
  random: {episodes: 100}
tasks: [Ant-v5]
settings: {reward_delay: 40}
seeds: 3
measure: training_return
curve: return
sizes:
  small: {seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
