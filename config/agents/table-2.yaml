# EMU-Q's own settings from the paper's table 2, with κ = 1/V_max = α. The chain's are ours.
chain: {alpha: 0.1, kappa: 0.1, eta: 0.99}
single-pendulum: {alpha: 0.001, kappa: 0.001, eta: 0.99}
mountain-car-hard: {alpha: 0.1, kappa: 0.1, eta: 0.99}
double-pendulum: {alpha: 0.01, kappa: 0.01, eta: 0.99}
cartpole-swing-up: {alpha: 0.01, kappa: 0.01, eta: 0.99}
lunar-lander: {alpha: 0.01, kappa: 0.01, eta: 0.99}
reacher: {alpha: 0.001, kappa: 0.001, eta: 0.99}
hopper: {alpha: 0.01, kappa: 0.01, eta: 0.99}
