"""Random search: the baseline, and the shortest example of a method."""

from random import Random

from efos.search.objective import Objective, Outcome
from efos.search.options import SearchOptions


def search(objective: Objective, options: SearchOptions) -> Outcome:
    rng = Random(options.seed)
    for _ in range(options.random.trials):
        objective.validate(objective.space.draw(rng))
    return Outcome(stopped=f"after {options.random.trials} trials")
