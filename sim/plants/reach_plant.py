"""OLD NAMES, until their callers have moved."""
# mypy: ignore-errors
# ruff: noqa

from . import plant
from .parts.part import Part


class ReachPlant(plant.Plant):
    def __init__(self, task, start_stamp=0):
        part, self.task = Part(), task
        part.build = self._furnish
        super().__init__(task, start_stamp, [part])

    def _furnish(self, spec):
        pass


driven_spec = plant.driven_spec
plant.driven_spec = lambda *arguments: driven_spec(*arguments)
