title: LIBERTY, figure 5. Atari
agents:
  ppo:
  liberty-paper:
  No inverse dynamics: {agent: liberty-paper, inverse_dynamics: false}
  h = 2: {agent: liberty-paper, shaping_horizon: 2}
  h = 4: {agent: liberty-paper, shaping_horizon: 4}
  icm:
  rnd:
  ngu:
  ride:
  dpba:
  random: {episodes: 10}
tasks: [ALE/Pong-v5, ALE/Breakout-v5, ALE/Qbert-v5, ALE/BeamRider-v5]  # the four of eight that the text names
seeds: 10
measure: training_return
curve: return
sizes:
  default:  # a narrower network with larger steps, so that a run takes about an hour on one core
    agents: [ppo, liberty-paper, random]
    tasks: [ALE/Pong-v5]
    seeds: 1
    settings: {steps: 1000000, conv_width: 16, learning_rate: 0.0005, clip_range: 0.2}
  small: {agents: [ppo, h = 2, ngu], tasks: [ALE/Pong-v5], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1, conv_width: 4}}
