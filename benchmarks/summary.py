"""The tables of docs/benchmarks.md, from the results that `compare.py` kept.

python benchmarks/summary.py [RESULTS]
"""

import json
import math
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean, geometric_mean

PEERS = ("optuna", "flaml", "expert", "tvs")
SEARCH, PROCESS = "search_cpu_seconds", "process_cpu_seconds"


def standard_error(score: float, rows: int) -> float:
    return math.sqrt(score * (1 - score) / rows)


def cost_to_reach(run: dict, score: float) -> float:
    return next((spent for spent, found in run["history"] if found >= score), math.inf)


def ratios(peers: dict[str, dict], ours: list[dict]) -> dict[str, float]:
    general = [peers["optuna"], peers["flaml"]]
    best = max(run["validation_score"] for run in general)
    near = best - standard_error(best, ours[0]["validation_rows"])
    search = fmean(run[SEARCH] for run in ours)
    return {
        "search": min(run[SEARCH] for run in general) / search,
        "process": min(run[PROCESS] for run in general) / fmean(run[PROCESS] for run in ours),
        "expert": peers["expert"][SEARCH] / search,
        "reach": min(cost_to_reach(run, near) for run in general)
        / fmean(cost_to_reach(run, near) for run in ours),
    }


def mean_ratio(values: tuple[float, ...]) -> str:
    """A ratio of 0 is a score that a run of ours never reached."""
    reached = [value for value in values if value]
    if not reached:
        return "missed"
    missed = len(values) - len(reached)
    return f"{geometric_mean(reached):.1f}" + f", {missed} missed" * bool(missed)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def main(folder: Path) -> None:
    runs: dict[str, dict[str, dict]] = defaultdict(dict)
    for file in sorted(folder.glob("*.json")):
        run = json.loads(file.read_text())
        runs[f"{run['data']} {run['algorithm']}"][run["tuner"]] = run
    ours = {p: [r for name, r in by.items() if name not in PEERS] for p, by in runs.items()}
    pairs = [p for p in runs if ours[p] and runs[p].keys() >= set(PEERS[:3])]

    heading("CPU seconds: search (process)", "frontier", *PEERS)
    for pair in filter(ours.get, runs):
        means = {key: fmean(run[key] for run in ours[pair]) for key in (SEARCH, PROCESS)}
        costs = [means, *map(runs[pair].get, PEERS)]
        row(pair, *(f"{c[SEARCH]:.1f} ({c[PROCESS]:.0f})" if c else "" for c in costs))

    found = {pair: ratios(runs[pair], ours[pair]) for pair in pairs}
    groups = defaultdict(list)
    for pair in pairs:
        groups[f"**{pair.split()[-1]}**"].append(pair)
    heading("Peer ÷ ours", "search", "whole process", "expert's search", "to get near the best")
    for name, group in ({p: [p] for p in pairs} | groups | {"**all**": pairs}).items():
        row(name, *map(mean_ratio, zip(*(found[pair].values() for pair in group), strict=True)))

    heading("Test accuracy, % (our lead in standard errors)", "frontier", *PEERS)
    leads = defaultdict(list)
    for pair in pairs:
        score, cells = fmean(run["test_score"] for run in ours[pair]), []
        for peer in PEERS:
            if run := runs[pair].get(peer):
                theirs = run["test_score"]
                leads[peer].append((score - theirs) / standard_error(theirs, run["test_rows"]))
            cells.append(f"{100 * theirs:.2f} ({leads[peer][-1]:+.1f})" if run else "")
        row(pair, f"{100 * score:.2f}", *cells)
    row("mean lead", "", *(f"{fmean(leads[p]):+.1f}" if leads[p] else "" for p in PEERS))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "results")
