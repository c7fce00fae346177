"""Algorithm 1 of the EMU-Q paper in ordinary NumPy: the fast path's oracle and the benchmark's baseline.

It shares no code with the product. Features are equation 19's, cosines first and then sines. As in the
authors' code, each sweep of a refit chooses π(s') again.
"""

import numpy as np


class PlainEmuq:
    """EMU-Q's two Bayesian regressions, with dense matrices and no shortcuts."""

    def __init__(self, frequencies, actions, config):
        self.frequencies, self.actions, self.config = frequencies, actions, config
        size = 2 * len(frequencies)
        self.S = np.eye(size) / config.alpha
        self.t_q, self.t_u, self.m_q, self.m_u = np.zeros((4, size))
        self.data = []  # (φ(s, a), r, s', goes on)

    def phi(self, states, action):
        actions = np.broadcast_to(action, (*states.shape[:-1], len(action)))
        angles = np.concatenate([states, actions], axis=-1) @ self.frequencies.T
        return np.concatenate([np.cos(angles), np.sin(angles)], axis=-1) / np.sqrt(len(self.frequencies))

    def phi_of_all_actions(self, states):
        return np.stack([self.phi(states, action) for action in self.actions], axis=-2)

    def variance(self, phi):
        rows = phi.reshape(-1, phi.shape[-1])
        return np.sum((rows @ self.S) * rows, axis=-1).reshape(phi.shape[:-1])

    def policy(self, phi):
        return np.argmax(phi @ (self.m_q + self.config.kappa * self.m_u), axis=-1)

    def act(self, state):
        return self.policy(self.phi_of_all_actions(state))

    def exploration_reward(self, next_phi):
        return self.variance(next_phi).mean(axis=-1) - 1 / self.config.alpha

    def learn(self, state, action, reward, next_state, terminated):
        config, beta = self.config, self.config.beta
        phi = self.phi(state, action)
        self.data.append((phi, reward, next_state, not terminated))
        self.S = self.S - beta * np.outer(self.S @ phi, phi @ self.S) / (1 + beta * phi @ self.S @ phi)
        options = self.phi_of_all_actions(next_state)
        future = options[self.policy(options)] * (not terminated)
        self.t_q = self.t_q + beta * phi * (reward + config.gamma * future @ self.m_q)
        self.t_u = self.t_u + beta * phi * (self.exploration_reward(options) + config.eta * future @ self.m_u)
        self.m_q, self.m_u = self.S @ self.t_q, self.S @ self.t_u

    def refit(self):
        config = self.config
        phi, rewards, next_states, goes_on = (np.array(column) for column in zip(*self.data, strict=True))

        def future():
            options = self.phi_of_all_actions(next_states)
            return options[np.arange(len(options)), self.policy(options)] * goes_on[:, None]

        for _ in range(config.max_sweeps):
            self.t_q = config.beta * phi.T @ (rewards + config.gamma * future() @ self.m_q)
            previous, self.m_q = self.m_q, self.S @ self.t_q
            if np.linalg.norm(self.m_q - previous) < config.tolerance:
                break
        exploration_rewards = self.exploration_reward(self.phi_of_all_actions(next_states))
        for _ in range(config.max_sweeps):
            self.t_u = config.beta * phi.T @ (exploration_rewards + config.eta * future() @ self.m_u)
            previous, self.m_u = self.m_u, self.S @ self.t_u
            if np.linalg.norm(self.m_u - previous) < config.tolerance:
                break


def in_plain_order(interleaved):
    """The product's weights or features, as cosines and then sines."""
    return np.concatenate([interleaved[..., 0::2], interleaved[..., 1::2]], axis=-1)
