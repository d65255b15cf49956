"""What tuning Spark's own settings saves on one algorithm, with given hyperparameters.

    python benchmarks/engine.py ALGORITHM FILE LABEL [--repeats N] [--out DIR]

Run it on a machine that is otherwise idle.
"""

import argparse
import tempfile
from pathlib import Path

from efos.data.options import ReadOptions
from efos.search.space import Setting, describe
from efos.tuning.engine.search import mean
from efos.tuning.files import prepared_from
from efos.tuning.options import RunOptions
from efos.tuning.run import run_job

GIVEN: dict[str, Setting] = {
    "bayes": {"smoothing": 1.0},
    "dnn": {"max_iter": 5, "hidden_layers": (8,)},
    "glm": {"max_iter": 10},
    "kmeans": {"k": 5, "max_iter": 5},
    "random_forest": {"num_trees": 5, "max_depth": 5},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithm", choices=GIVEN)
    parser.add_argument("file")
    parser.add_argument("label")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--out", type=Path, help="Keep the run's folder here.")
    args = parser.parse_args()
    options = RunOptions(
        algorithm=args.algorithm,
        given=GIVEN[args.algorithm],
        tune_engine={"repeats": args.repeats},
    )
    with (
        prepared_from([args.file], ReadOptions(label=args.label), options) as prepared,
        tempfile.TemporaryDirectory() as scratch,
    ):
        engine = run_job(prepared, options, args.out or Path(scratch)).engine
    assert engine is not None
    print(f"\n{args.algorithm} ({describe(GIVEN[args.algorithm])}) on {engine.rows:,} rows")
    for step in engine.steps:
        joules = f"{step.cost.joules:.2f} J against {step.against.joules:.2f}" if step.cost else ""
        print(f"  {step.change}: {step.outcome} {joules}")
    if found := engine.comparison:
        print(f"Baseline: {mean(found.baseline)}, score {found.baseline_score:.4f}")
        print(f"Winner: {mean(found.tuned)}, score {found.score:.4f}, with {found.plan}")
        print(f"Saving: {found.saving:.1%}, at least {found.least_saving:.1%}")
    print(engine.verdict)
    print(f"The search took {engine.fits} fits and {engine.energy.wall_seconds:.0f} s.")


if __name__ == "__main__":
    main()
