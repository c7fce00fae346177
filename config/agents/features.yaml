# What EMU-Q, RFF-Q and DORA share on the EMU-Q paper's domains: the features of its table 2.
# It does not give the chain's, nor how many actions its optimiser tried.
chain: {features: 500, state_length_scale: 0.3, action_length_scale: 0.3, gamma: 0.99}
single-pendulum: {features: 300, state_length_scale: 0.3, action_length_scale: 0.3, action_levels: 5, gamma: 0.99}
mountain-car-hard: {features: 300, state_length_scale: 0.3, action_length_scale: 10, action_levels: 5, gamma: 0.99}
double-pendulum: {features: 500, state_length_scale: 0.3, action_length_scale: 0.3, action_levels: 5, gamma: 0.99}
cartpole-swing-up: {features: 500, state_length_scale: 0.8, action_length_scale: 1, action_levels: 5, gamma: 0.99}
lunar-lander: {features: 500, state_length_scale: 0.5, action_length_scale: 0.3, action_levels: 3, gamma: 0.99}
reacher: {features: 500, state_length_scale: 0.3, action_length_scale: 0.3, action_levels: 3, gamma: 0.99}
hopper: {features: 500, state_length_scale: 0.3, action_length_scale: 0.3, action_levels: 3, gamma: 0.99}
