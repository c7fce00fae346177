title: EMU-Q, figure 2. Exploring the mountain
agents: [emuq-paper]
tasks: [mountain-car-hard]
seeds: 30
settings: {episodes: 10}
measure: first_goal_episode
curve: steps
draws_uncertainty: true
sizes:
  small: {seeds: 1, settings: {episodes: 1}}
