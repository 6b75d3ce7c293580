"""Work off the window's thread: long jobs, and lanes where the newest request wins."""

from classifire.workspace.jobs.dispatching import THREAD_NAME, explained
from classifire.workspace.jobs.lane import Lane
from classifire.workspace.jobs.long_jobs import Jobs, watched

__all__ = ["THREAD_NAME", "Jobs", "Lane", "explained", "watched"]
