"""The Pareto front of score against work, and the choice of one point on it."""

from collections.abc import Callable, Iterable

from efos.search.objective import Candidate
from efos.search.options import Pick


def pareto(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Cheapest first; each scores higher than all before it."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: (c.work, -c.score)):
        if not front or candidate.score > front[-1].score:
            front.append(candidate)
    return front


def choose(
    front: list[Candidate], pick: Pick, standard_error: Callable[[float], float]
) -> Candidate:
    """The best, if none reaches the score that `pick` asks for."""
    best = front[-1]
    if pick == "best":
        return best
    enough = best.score - standard_error(best.score) if pick == "one_se" else pick
    return next((c for c in front if c.score >= enough), best)
