"""OLD NAME, until its callers have moved."""

from .assembly import make_plant

FaultyPlant = make_plant
