"""The gradients of DDPG's two losses (Lillicrap et al., 2016), derived by hand.

A value here is the discounted share of the time to come that the object spends at its goal. So it lies
between 0 and 1, and the critic gives its logit. The actor's outputs become actions through tanh.
"""

import numpy as np
from scipy.special import expit

from armscout_core.arrays import Array
from liberty_node.networks.perceptron import Perceptron

OUTPUT_COST = 0.0005  # for each squared output, which keeps tanh from saturating


def value_targets(actor: Perceptron, critic: Perceptron, reached: Array, after: Array, gamma: float) -> Array:
    """(B, 1), from the features (B, F) after each step."""
    later = expit(critic.forward(np.hstack([after, np.tanh(actor.forward(after))])))
    return np.asarray((1 - gamma) * reached[:, None] + gamma * later, np.float32)


def critic_gradient(critic: Perceptron, inputs: Array, actions: Array, targets: Array) -> tuple[Array, float]:
    """Of the mean cross-entropy with the targets. Also gives the mean squared error."""
    errors = expit(critic.forward(np.hstack([inputs, actions]))) - targets
    return critic.gradient(errors / len(errors)), float(np.mean(errors**2))


def actor_gradient(actor: Perceptron, critic: Perceptron, inputs: Array, action_cost: float) -> Array:
    """Of the mean cost of the squared actions and outputs, less the critic's logit."""
    outputs = actor.forward(inputs)
    actions = np.tanh(outputs)
    logits = critic.forward(np.hstack([inputs, actions]))
    by_actions = 2 * action_cost * actions - critic.by_inputs(np.ones_like(logits))[:, inputs.shape[1] :]
    return actor.gradient((by_actions * (1 - actions**2) + 2 * OUTPUT_COST * outputs) / len(inputs))
