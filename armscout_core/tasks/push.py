"""OLD NAME, until its caller has moved."""

from armscout_core.tasks.fetch import FetchTask

PushTask = FetchTask
