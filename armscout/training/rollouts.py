"""Training and evaluation in a Gymnasium environment, with no ROS."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from armscout.simulator import sim
from armscout.training.agents import AGENTS
from armscout.training.tasks import make_env, make_training_env, make_vector_env
from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Settings
from armscout_core.learning.catalogue import resolve_config
from armscout_core.learning.episode import Episode, EpisodeRecord, Phase, Record, target_seed, update_rng
from armscout_core.learning.run import Run
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.task import as_observation

BASELINE = "jacobian-integral"  # on a recover task


@dataclass(frozen=True)
class Scores:
    """Episodes on the same targets."""

    own: list[EpisodeRecord]
    chance: list[EpisodeRecord]
    baseline: list[EpisodeRecord] = field(default_factory=list)  # only beside a run that relearned its arm


def train(run: Run) -> Iterator[Record]:
    """Yields each episode once it is refitted and saved, or each update from many environments."""
    if learner := run.agent.batch_learner:
        envs, seed = make_vector_env(run.config, run.agent.task, learner), run.config.seed
        while not run.is_trained:
            yield run.finish_update(
                learner.improve(envs, run.share_done, update_rng(seed, run.progress.steps))
            )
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
    return evaluate(Run.at_random(run.agent.task, run.config), episodes, seed)


def contenders(run: Run) -> dict[str, Run]:
    """In the order of `Scores`, by what a progress bar calls them."""
    runs = {"evaluation": run, "chance": Run.at_random(run.agent.task, run.config)}
    return runs | {"baseline": baseline_for(run)} if run.agent.calibrated_model else runs


def score(run: Run, episodes: int, seed: int) -> Scores:
    return Scores(*(list(evaluate(each, episodes, seed)) for each in contenders(run).values()))


def baseline_for(run: Run) -> Run:
    """A controller that learns nothing, on the arm of a run on a recover task."""
    same_arm = run.config.model_dump(include=set(RunConfig.model_fields))
    config = resolve_config(AGENTS, Settings(same_arm | {"agent": BASELINE}))
    return Run(AGENTS[BASELINE].build(run.agent.task, config), run.config)


def play(
    env: sim.Env,
    run: Run,
    seed: int,
    phase: Phase,
    number: int,
    watch: Callable[[ArmState], None] | None = None,
) -> Episode:
    """`watch` gets an arm's state after each control period."""
    refine = run.agent.refine if run.agent.acts_every_period else None
    options = {"hooks": sim.PeriodHooks(refine, watch), "practice": phase == "training"}
    seen, _ = env.reset(
        seed=target_seed(seed, phase, number), options=options if run.agent.task.on_arm else None
    )
    observation = as_observation(seen)
    episode = Episode(run.agent, seed, phase, number, observation.goal)
    while True:
        seen, reward, terminated, truncated, info = env.step(episode.act(observation))
        observation = as_observation(seen)
        episode.observe(observation, float(reward), terminated, success=bool(info.get("is_success")))
        if terminated or truncated or run.is_out_of_steps(episode):
            if run.agent.task.has_targets and phase == "evaluation":
                by_the_model = float(np.linalg.norm(observation.achieved - observation.goal))
                episode.error = info.get("error_m", by_the_model)
            return episode
