title: EMU-Q, figure 4. Random features against the Fourier basis
agents:
  Random features: {agent: rffq, features: 300, fourier_order: 0}
  Fourier basis: {agent: rffq}
  random:
tasks:
  single-pendulum: {fourier_order: 5}
  mountain-car-hard: {fourier_order: 5}
  double-pendulum: {fourier_order: 2}  # 3^7 features. The paper says order 3, and just over 2,000.
seeds: 20
settings: {reward: classic, episodes: 100, learning_rate: 0.5, epsilon: 0.1, action_levels: 3}  # tuned for neither
measure: training_return
curve: return
sizes:
  default: {seeds: 10}
  small: {seeds: 1, settings: {steps: 20}}
