agents: [random]
tasks: [chain]
seeds: 2
settings: {episodes: 1}
measure: first_goal_step
