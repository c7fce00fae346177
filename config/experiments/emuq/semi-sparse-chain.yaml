title: EMU-Q, figure 1c. The semi-sparse chain
agents:
  emuq-paper:
  ε-greedy: {agent: rffq, ties: first}
  ε-greedy, random ties: {agent: rffq}
tasks: [chain]
vary: chain_penalty_rate
values: [0, 0.01, 0.03, 0.1, 0.3, 1]
seeds: 100
settings: {episodes: 1}
measure: first_goal_step
sizes:
  small: {values: [1], seeds: 1, settings: {steps: 100}}
