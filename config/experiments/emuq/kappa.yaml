title: EMU-Q, figure 5. Schedules for κ
agents:
  κ = 1: {agent: emuq-paper, kappa: 1}
  κ = 1, 0 from episode 4, 1 from 11: {agent: emuq-paper, kappa: 1, kappa_schedule: {4: 0, 11: 1}}
  κ = 1, 0 from episode 4: {agent: emuq-paper, kappa: 1, kappa_schedule: {4: 0}}
tasks: [mountain-car-hard]
seeds: 30
settings: {episodes: 20}
measure: success_rate
eval_episodes: 10
curve: steps
sizes:
  small: {seeds: 1, eval_episodes: 1, settings: {steps: 20}}
