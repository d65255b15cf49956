"""The estimate's error against measured package power.

    python benchmarks/estimate_error.py RUNS.csv [--cpus N]

RUNS.csv has a row for each run on one machine, with `busy_fraction` (0 to 1) and `pkg_W`.
The line is fitted on a random half of the runs and checked on the other.
"""

import argparse
import csv
import random
from pathlib import Path
from statistics import linear_regression, median, quantiles

from efos.energy.estimate import family_line

Run = tuple[float, float]


def errors(idle_watts: float, slope: float, runs: list[Run]) -> str:
    signed = [100 * (idle_watts + slope * busy - watts) / watts for busy, watts in runs]
    sizes = [abs(error) for error in signed]
    return f"{median(sizes):.0f}%, {quantiles(sizes, n=10)[-1]:.0f}%, {median(signed):+.0f}%"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--cpus", type=int, help="the machine's logical CPUs, to check the default")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with args.runs.open(encoding="utf-8-sig") as file:
        runs = [(float(row["busy_fraction"]), float(row["pkg_W"])) for row in csv.DictReader(file)]
    rest_watts = min(runs)[1]
    random.Random(args.seed).shuffle(runs)
    fitting, checking = runs[: len(runs) // 2], runs[len(runs) // 2 :]
    loads, watts = [busy for busy, _ in fitting], [power for _, power in fitting]
    slope, idle_watts = linear_regression(loads, watts)
    above_rest = [power - rest_watts for power in watts]
    lines = {
        "fitted": (idle_watts, slope),
        "fitted, held to the watts at rest": (
            rest_watts,
            linear_regression(loads, above_rest, proportional=True).slope,
        ),
    }
    if args.cpus:
        default = family_line("unknown")
        lines["default for an unknown CPU"] = (
            default.idle_watts * args.cpus,
            default.joules_per_cpu_second * args.cpus,
        )
    print(f"{len(fitting)} runs to fit, {len(checking)} to check; {rest_watts} W at rest\n")
    print("Errors: median size, 90th percentile, median with its sign\n")
    print("| line | idle W | full W | total power | power above idle |\n|---|---|---|---|---|")
    active = [(busy, power - rest_watts) for busy, power in checking if power > rest_watts]
    for name, (idle, rise) in lines.items():
        both = f"{errors(idle, rise, checking)} | {errors(0, rise, active)}"
        print(f"| {name} | {idle:.1f} | {idle + rise:.1f} | {both} |")


if __name__ == "__main__":
    main()
