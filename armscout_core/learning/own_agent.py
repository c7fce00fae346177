"""A user's own agent, named as `module:Class`."""

import inspect
import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from armscout_core.arrays import Array
from armscout_core.config.run_config import RunConfig
from armscout_core.errors import InputError, warn
from armscout_core.learning.agent import Agent, EpisodePlan
from armscout_core.own_code import blaming, import_own, place_of
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.task import Observation, Task, Transition


def own_agent_class(name: str) -> type[Agent]:
    module, _, title = name.rpartition(":")
    members = vars(import_own(module, "agent"))  # `getattr` could import another module
    agents = {
        key: each
        for key, each in members.items()
        if isinstance(each, type) and issubclass(each, Agent) and each is not Agent
    }
    if title not in agents:
        others = f"It has {', '.join(agents)}" if agents else "It has none"
        raise InputError(f"{module} has no subclass of armscout.Agent called {title!r}. {others}", "agent")
    own = agents[title]
    if inspect.isabstract(own):
        raise InputError(f"{place_of(own)}: {title} lacks {', '.join(own.__abstractmethods__)}", "agent")
    if not (isinstance(own.config_class, type) and issubclass(own.config_class, RunConfig)):
        raise InputError(f"{place_of(own)}: config_class must subclass armscout.RunConfig", "agent")
    if own.tensors is not Agent.tensors and own.restore is Agent.restore:
        raise InputError(f"{place_of(own)}: {title} has tensors, and so needs restore too", "agent")
    return own


class OwnAgent(Agent):
    """Calls a user's agent, checks what it returns, and names the user's line if it fails."""

    def __init__(self, own: type[Agent], task: Task, config: RunConfig) -> None:
        super().__init__(task, config)
        self._module, self.acts_every_period = own.__module__, own.acts_every_period
        self._own: Agent = self._call(own, task, config)
        if own.tensors is Agent.tensors and own.learn is not Agent.learn:
            warn([f"{config.agent} has learn but no tensors, so a checkpoint keeps nothing that it learns"])

    def begin_episode(self, plan: EpisodePlan) -> None:
        self.plan = self._own.plan = plan
        self._call(self._own.begin_episode, plan)

    def act(self, observation: Observation) -> Array:
        space = self.task.action_space
        action = self._numbers(self._own.act, space.shape, observation)
        if not isinstance(space, Discrete):
            return action
        if action != int(action) or not space.contains(int(action)):
            raise InputError(f"{place_of(self._own.act)}: act returned {action:g}, which is not in {space}")
        return action.astype(int)

    def refine(self, request: Array, state: ArmState) -> Array:
        return self._numbers(self._own.refine, request.shape, request, state)

    def learn(self, transition: Transition) -> None:
        self._call(self._own.learn, transition)

    def end_episode(self) -> dict[str, float]:
        return self._figures(self._own.end_episode)

    def end_training(self) -> dict[str, float]:
        return self._figures(self._own.end_training)

    def tensors(self) -> dict[str, Array]:
        with blaming(self._module, self._own.tensors):
            tensors = {str(name): np.asarray(each) for name, each in self._own.tensors().items()}
        for name in (name for name, each in tensors.items() if each.dtype.kind not in "biuf"):
            raise InputError(f"{place_of(self._own.tensors)}: the tensor {name!r} is no array of numbers")
        return tensors

    def restore(self, tensors: Mapping[str, Array]) -> None:
        self._call(self._own.restore, tensors)

    def _call(self, code: Any, *arguments: object) -> Any:
        with blaming(self._module, code):
            return code(*arguments)

    def _numbers(self, method: Any, shape: tuple[int, ...] | None, *arguments: object) -> Array:
        with blaming(self._module, method):
            given = method(*arguments)
            numbers = np.array(given, dtype=float)
        if numbers.shape != shape or not np.isfinite(numbers).all():
            wanted = f"finite numbers of shape {shape}" if shape else "one whole number"
            shown = reprlib.repr(None if given is None else numbers.tolist())
            raise InputError(f"{place_of(method)}: {method.__name__} returned {shown}, and not {wanted}")
        return numbers

    def _figures(self, method: Any) -> dict[str, float]:
        """Those that are finite, since JSON has no others."""
        with blaming(self._module, method):
            figures = {str(name): float(value) for name, value in (method() or {}).items()}
        return {name: value for name, value in figures.items() if np.isfinite(value)}
