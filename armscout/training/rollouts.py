"""Training and evaluation in a Gymnasium environment, with no ROS."""

from collections.abc import Callable, Iterator

from armscout.training.tasks import make_env, make_training_env, make_vector_env
from armscout_core.learning.agent import BatchAgent
from armscout_core.learning.episode import Episode, EpisodeRecord, Phase, Record, target_seed, update_rng
from armscout_core.learning.run import Run
from armscout_core.tasks.task import as_observation
from sim.envs.foreign import Env


def train(run: Run) -> Iterator[Record]:
    """Yields each episode once it is refitted and saved, or each update from many environments."""
    agent, seed = run.agent, run.config.seed
    if isinstance(agent, BatchAgent):
        envs = make_vector_env(run.config, agent)
        while not run.is_trained:
            yield run.finish_update(agent.improve(envs, run.share_done, update_rng(seed, run.progress.steps)))
    else:
        yield from train_by_episode(run)


def train_by_episode(run: Run) -> Iterator[EpisodeRecord]:
    """In one environment, as a node does."""
    env = make_training_env(run.config)
    while not run.is_trained:
        yield run.finish(play(env, run, run.config.seed, "training", run.progress.episodes + 1))


def evaluate(run: Run, episodes: int, seed: int) -> Iterator[EpisodeRecord]:
    """Plays targets that training never draws, without exploring or learning."""
    env = make_env(run.config)
    for number in range(1, episodes + 1):
        yield play(env, run, seed, "evaluation", number).record()


def evaluate_chance(run: Run, episodes: int, seed: int) -> Iterator[EpisodeRecord]:
    """Random actions on the same targets as `evaluate`."""
    return evaluate(run.at_random(), episodes, seed)


def play(
    env: Env, run: Run, seed: int, phase: Phase, number: int, after_step: Callable[[], None] = lambda: None
) -> Episode:
    observation = as_observation(env.reset(seed=target_seed(seed, phase, number))[0])
    episode = Episode(run.agent, seed, phase, number, observation.goal)
    while True:
        seen, reward, terminated, truncated, info = env.step(episode.act(observation))
        after_step()
        observation = as_observation(seen)
        episode.observe(observation, float(reward), terminated, success=bool(info.get("is_success")))
        if terminated or truncated or run.is_out_of_steps(episode):
            return episode
