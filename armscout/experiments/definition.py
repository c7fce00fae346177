"""An experiment's file, and the grid that it describes. docs/reference/formats.md gives the format."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from armscout.training.agents import AGENTS
from armscout_core.config.files import shipped_config
from armscout_core.config.run_config import layered
from armscout_core.config.settings import Schema, Settings
from armscout_core.errors import InputError, printable, unknown_choice
from armscout_core.learning.catalogue import kind_named

SizeName = Literal["small", "default", "paper"]
Measure = Literal["first_goal_episode", "first_goal_step", "training_return", "success_rate", "coverage"]
CurveName = Literal["success", "return", "steps", "coverage"]
MAX_CELLS = 1000
LABEL_MARKS = " _,.:/=+()'?-%&"


def _as_list(value: Any) -> Any:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


def _by_label(value: Any) -> Any:
    """A list of names is short for labels with no settings of their own."""
    if isinstance(names := _as_list(value), list):
        if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
            raise ValueError("list each name once, or give 'label: {settings}' lines")
        return {name: {} for name in names}
    return {label: own or {} for label, own in value.items()} if isinstance(value, dict) else value


def _plain_label(text: str) -> str:
    """Labels go into folder names, tables and spreadsheets, so they cannot hold markup or start a formula."""
    if not text[:1].isalnum():
        raise ValueError("a label starts with a letter or a digit")
    for letter in (letter for letter in text if not letter.isalnum() and letter not in LABEL_MARKS):
        raise ValueError(f"a label cannot hold {letter!r}, but only letters, digits and{LABEL_MARKS}")
    return text


Label = Annotated[str, StringConstraints(max_length=80), AfterValidator(_plain_label)]
Labels = Annotated[list[Label], BeforeValidator(_as_list), Field(min_length=1)]
Entries = Annotated[dict[Label, dict[str, Any]], BeforeValidator(_by_label), Field(min_length=1)]
Seeds = Annotated[int, Field(ge=1, le=100)]


class Cell(NamedTuple):
    """One agent on one task, with one value of the varied setting."""

    task: str
    value: str  # of the varied key; empty if there is none
    agent: str

    @property
    def row(self) -> str:
        return f"{self.task}, {self.value}" if self.value else self.task

    def __str__(self) -> str:
        return f"{self.agent} on {self.row}"


class Published(Schema):
    """A paper's figure. With `found`, the mean is over that share of its runs."""

    found: float | None = Field(default=None, ge=0, le=1)
    mean: float | None = None
    std: float | None = Field(default=None, ge=0)


class Size(Schema):
    """A smaller version of an experiment's grid."""

    agents: Labels | None = None
    tasks: Labels | None = None
    values: Labels | None = None
    seeds: Seeds | None = None
    eval_episodes: int | None = Field(default=None, ge=1, le=100_000)
    settings: dict[str, Any] = Field(default_factory=dict)


class Experiment(Schema):
    """An experiment's file: a grid of agents, tasks and values, and what to measure."""

    title: Annotated[str, StringConstraints(min_length=1, max_length=200), AfterValidator(printable)] = (
        "Experiment"
    )
    """The report's heading."""
    agents: Entries
    """Names, or labels with their settings."""
    tasks: Entries
    """Names, or labels with their settings."""
    vary: str | None = None
    """A setting and its values, as a third axis."""
    values: Labels | None = None
    """A setting and its values, as a third axis."""
    seeds: Seeds = 3
    """Runs in each cell."""
    first_seed: int = Field(0, ge=0, lt=2**31)
    """The first run's seed."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """For every agent that has them."""
    measure: Measure
    """What the report compares."""
    eval_episodes: int = Field(100, ge=1, le=100_000)
    """The episodes behind `success_rate`."""
    curve: CurveName | None = None
    """What to plot over training."""
    draws_uncertainty: bool = False
    """Plot EMU-Q's U, for a state of two numbers."""
    sizes: dict[Literal["small", "default"], Size] = Field(default_factory=dict)
    """`default` and `small`, each with its own axes, `seeds`, `eval_episodes` and `settings`."""
    paper: dict[str, dict[str, Published]] = Field(default_factory=dict)
    """By row and agent: the published `mean`, `std`, and fraction that `found` the goal."""

    @model_validator(mode="after")
    def _is_consistent(self) -> "Experiment":
        if (self.vary is None) != (self.values is None):
            raise ValueError("give both vary and values, or neither")
        if len(set(self.values or [])) < len(self.values or []):
            raise ValueError("one of the values is given twice")
        if len(self.agents) * len(self.tasks) * len(self.values or [""]) > MAX_CELLS:
            raise ValueError(f"agents times tasks times values may be at most {MAX_CELLS}")
        for size in self.sizes.values():
            _require_among("agent", size.agents, self.agents)
            _require_among("task", size.tasks, self.tasks)
            _require_among("value", size.values, self.values or [])
        _require_among("row", self.paper, {cell.row: 0 for cell in self.cells()})
        _require_among("agent", [agent for row in self.paper.values() for agent in row], self.agents)
        shared = [self.settings, *(size.settings for size in self.sizes.values()), [self.vary]]
        own = [*self.agents.values(), *self.tasks.values()]
        if any({"agent", "task"} & set(keys) for keys in shared) or any("seed" in k for k in shared + own):
            raise ValueError("agent, task and seed are not settings here; use agents, tasks and seeds")
        return self

    def size(self, name: SizeName) -> Size:
        return Size() if name == "paper" else self.sizes.get(name) or self.sizes.get("default") or Size()

    def cells(self, name: SizeName = "paper") -> list[Cell]:
        size = self.size(name)
        axes = size.tasks or self.tasks, size.values or self.values or [""], size.agents or self.agents
        return list(dict.fromkeys(Cell(*labels) for labels in product(*axes)))

    def seeds_of(self, name: SizeName) -> range:
        return range(self.first_seed, self.first_seed + (self.size(name).seeds or self.seeds))

    def settings_of(self, cell: Cell, name: SizeName) -> Settings:
        """Later layers win. A shared key goes only to the agents that have it, if any has."""
        names = {label: str(own.get("agent", label)) for label, own in self.agents.items()}
        keys = {
            label: set(kind_named(AGENTS, agent).schema.model_fields)
            for label, agent in names.items()
            if agent in AGENTS or ":" in agent
        }
        of_others = set().union(*keys.values()) - keys.get(cell.agent, set())
        layers = [
            Settings.given(self.settings, "settings").without(*of_others),
            Settings.given({"task": cell.task} | self.tasks[cell.task], f"task {cell.task}").without(
                *of_others
            ),
            Settings.given({"agent": cell.agent} | self.agents[cell.agent], f"agent {cell.agent}"),
            Settings.given({self.vary: cell.value} if self.vary else {}, "values").without(*of_others),
            Settings.given(self.size(name).settings, f"size {name}").without(*of_others),
        ]
        return layered(*layers)


def experiment_files(name: str) -> dict[str, Path]:
    """By subfolder. `name` is a file, a shipped experiment, or a paper for all of its experiments."""
    if Path(name).is_file():
        return {"": Path(name)}
    files = {
        f"{path.parent.name}/{path.stem}": path
        for path in sorted(shipped_config("experiments").glob("*/*.yaml"))
    }
    if name in files:
        return {"": files[name]}
    if found := {path.stem: path for path in files.values() if path.parent.name == name}:
        return found
    papers = sorted({path.parent.name for path in files.values()})
    raise InputError(unknown_choice("experiment", name, [*papers, *files, "or a YAML file"]))


def _require_among(kind: str, names: Any, known: Any) -> None:
    for name in names or []:
        if name not in known:
            raise ValueError(unknown_choice(kind, name, known))
