"""Studies: a grid of instances and configurations, run in isolation, stored and reported."""

from ferz.experiments.results import Results, stored_runs
from ferz.experiments.study import Study

__all__ = ["Results", "Study", "stored_runs"]
