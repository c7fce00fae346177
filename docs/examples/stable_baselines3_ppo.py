"""Stable-Baselines3's PPO with LIBERTY's shaping: pip install stable-baselines3"""

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from armscout import LibertyShaping

GAMMA, ROLLOUT = 0.98, 512

# Monitor goes inside, so that the logged returns are the task's own.
env = LibertyShaping(Monitor(gymnasium.make("CartPole-v1")), gamma=GAMMA, update_every=ROLLOUT)
model = PPO("MlpPolicy", env, gamma=GAMMA, n_steps=ROLLOUT, batch_size=128, learning_rate=1e-3, seed=0)
model.learn(total_timesteps=12 * ROLLOUT)

mean_return, _ = evaluate_policy(model, Monitor(gymnasium.make("CartPole-v1")), n_eval_episodes=5)
print(f"mean return without shaping: {mean_return}")
