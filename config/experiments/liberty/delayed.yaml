title: LIBERTY, table 1. Delayed rewards
agents:
  ppo:
  liberty-paper:
  No inverse dynamics: {agent: liberty-paper, inverse_dynamics: false}
  icm:
  rnd:
  ngu:
  ride:
  dpba:
  random: {episodes: 100}
tasks: [HalfCheetah-v5, Hopper-v5, Walker2d-v5, Ant-v5, Humanoid-v5, Swimmer-v5]
vary: reward_delay
values: [10, 20, 30, 40]
seeds: 10
measure: training_return
curve: return
sizes:
  default:
    agents: [ppo, liberty-paper, No inverse dynamics, rnd, ride, random]
    tasks: [HalfCheetah-v5, Hopper-v5, Walker2d-v5]
    values: [40]
    seeds: 3
  small: {tasks: [Hopper-v5], values: [10], seeds: 1, settings: {steps: 16, envs: 1, rollout_steps: 8, epochs: 1}}
paper:  # Wang et al., NeurIPS 2023, table 1
  HalfCheetah-v5, 10:
    icm: {mean: 1374, std: 368}
    rnd: {mean: 1694, std: 495}
    ngu: {mean: 1180, std: 513}
    ride: {mean: 2467, std: 456}
    dpba: {mean: 1514, std: 365}
    liberty-paper: {mean: 2973, std: 437}
    No inverse dynamics: {mean: 1783, std: 412}
  Hopper-v5, 10:
    icm: {mean: 1258, std: 325}
    rnd: {mean: 1976, std: 458}
    ngu: {mean: 989, std: 262}
    ride: {mean: 1876, std: 431}
    dpba: {mean: 2103, std: 129}
    liberty-paper: {mean: 2479, std: 315}
    No inverse dynamics: {mean: 1676, std: 275}
  Walker2d-v5, 10:
    icm: {mean: 1127, std: 225}
    rnd: {mean: 1405, std: 262}
    ngu: {mean: 1275, std: 480}
    ride: {mean: 1651, std: 325}
    dpba: {mean: 1997, std: 115}
    liberty-paper: {mean: 2766, std: 487}
    No inverse dynamics: {mean: 1732, std: 392}
  Ant-v5, 10:
    icm: {mean: -105, std: 43}
    rnd: {mean: 143, std: 17}
    ngu: {mean: -164, std: 35}
    ride: {mean: 92, std: 31}
    dpba: {mean: 592, std: 67}
    liberty-paper: {mean: 292, std: 68}
    No inverse dynamics: {mean: 131, std: 22}
  Humanoid-v5, 10:
    icm: {mean: 462, std: 54}
    rnd: {mean: 532, std: 29}
    ngu: {mean: 413, std: 78}
    ride: {mean: 570, std: 45}
    dpba: {mean: 518, std: 23}
    liberty-paper: {mean: 681, std: 73}
    No inverse dynamics: {mean: 505, std: 37}
  Swimmer-v5, 10:
    icm: {mean: 27, std: 11}
    rnd: {mean: 32, std: 15}
    ngu: {mean: 24, std: 12}
    ride: {mean: 65, std: 16}
    dpba: {mean: 43, std: 17}
    liberty-paper: {mean: 73, std: 21}
    No inverse dynamics: {mean: 46, std: 11}
  HalfCheetah-v5, 40:
    icm: {mean: 919, std: 199}
    rnd: {mean: 1276, std: 387}
    ngu: {mean: 1028, std: 405}
    ride: {mean: 1798, std: 355}
    dpba: {mean: 883, std: 275}
    liberty-paper: {mean: 2039, std: 315}
    No inverse dynamics: {mean: 1231, std: 253}
  Hopper-v5, 40:
    icm: {mean: 857, std: 175}
    rnd: {mean: 1683, std: 338}
    ngu: {mean: 879, std: 155}
    ride: {mean: 1235, std: 269}
    dpba: {mean: 1382, std: 85}
    liberty-paper: {mean: 1612, std: 215}
    No inverse dynamics: {mean: 1213, std: 207}
  Walker2d-v5, 40:
    icm: {mean: 697, std: 172}
    rnd: {mean: 968, std: 168}
    ngu: {mean: 997, std: 280}
    ride: {mean: 1025, std: 282}
    dpba: {mean: 1016, std: 129}
    liberty-paper: {mean: 1921, std: 372}
    No inverse dynamics: {mean: 1012, std: 358}
  Ant-v5, 40:
    icm: {mean: -213, std: 27}
    rnd: {mean: 71, std: 15}
    ngu: {mean: -198, std: 27}
    ride: {mean: 63, std: 18}
    dpba: {mean: 105, std: 31}
    liberty-paper: {mean: 142, std: 45}
    No inverse dynamics: {mean: 58, std: 13}
  Humanoid-v5, 40:
    icm: {mean: 403, std: 34}
    rnd: {mean: 483, std: 25}
    ngu: {mean: 387, std: 27}
    ride: {mean: 468, std: 23}
    dpba: {mean: 405, std: 15}
    liberty-paper: {mean: 566, std: 35}
    No inverse dynamics: {mean: 455, std: 27}
  Swimmer-v5, 40:
    icm: {mean: 13, std: 7}
    rnd: {mean: 17, std: 11}
    ngu: {mean: 11, std: 6}
    ride: {mean: 32, std: 11}
    dpba: {mean: 9, std: 3}
    liberty-paper: {mean: 31, std: 13}
    No inverse dynamics: {mean: 17, std: 8}
