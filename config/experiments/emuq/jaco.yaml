title: EMU-Q, figure 3. The damaged Jaco
agents: [emuq, emuq-paper, rffq, random]
tasks: [jaco-reach]
seeds: 10
settings: {episodes: 200}
measure: success_rate
curve: success
sizes:
  small: {seeds: 1, eval_episodes: 1, settings: {episodes: 1}}
