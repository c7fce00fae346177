title: EMU-Q, figure 1b. The goal-only chain
agents:
  emuq-paper:
  ε-greedy: {agent: rffq, ties: first}
  ε-greedy, random ties: {agent: rffq}
tasks: [chain]
vary: chain_length
values: [3, 4, 5, 10, 20, 30, 40, 50]
seeds: 30
settings: {episodes: 50, until_goal: true}
measure: first_goal_step
sizes:
  small: {values: [3, 4], seeds: 1, settings: {steps: 100}}
