"""One search, its final model and its test: what the workflow, the command and the API share."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from efos.data.dataset import TEST_BLOCK, About
from efos.energy.energy import Energy
from efos.errors import Untunable
from efos.result import Phases, Point, Result, Trial
from efos.search.front import choose, pareto
from efos.search.objective import BudgetSpent, Candidate, Outcome, PowerReadings
from efos.search.space import Setting, describe
from efos.tuning import costs, metrics
from efos.tuning.environment import environment
from efos.tuning.evaluator import Evaluator, Progress
from efos.tuning.journal import Fit
from efos.tuning.ledger import Ledger
from efos.tuning.options import TuneOptions
from efos.tuning.trainer import Trainer

REFIT_BELOW_ROWS = 50_000  # with more in one fold's training, further rows add little
NO_TEST = "No rows were kept for a test, so recall is on rows the model has seen."


@dataclass(frozen=True)
class Final:
    model: Any
    fold: int | None
    """Whose training rows it has seen; None for all non-test rows."""
    fits: tuple[Fit, ...]
    words: str
    cut_from: Setting | None = None


@dataclass(frozen=True)
class Tuned:
    result: Result
    trials: list[Trial]
    model: Any
    class_shares: np.ndarray | None


def tune(
    trainer: Trainer,
    ledger: Ledger,
    about: About,
    options: TuneOptions,
    *,
    given: Setting | None = None,
    power: PowerReadings | None = None,
    progress: Callable[[Progress], None] | None = None,
    searcher: Callable[[Evaluator, TuneOptions], Outcome] | None = None,
    reference_name: str = "MLlib's defaults",
) -> Tuned:
    """With `given`, train that setting and search nothing. `searcher` takes the method's place."""
    algorithm, split = trainer.algorithm, trainer.folds.split
    references = [algorithm.defaults()]
    references += [references[0] | options.current] if options.current else []
    reuse = options.efos.reuse or options.method != "efos"
    evaluator = Evaluator(
        trainer,
        ledger,
        reuse=reuse,
        budget=options.budget,
        references=references,
        power=power,
        progress=progress,
    )
    worth_refitting = algorithm.refit_helps and evaluator.training_rows < REFIT_BELOW_ROWS
    refit = worth_refitting if options.refit is None else options.refit
    evaluator.keep_models = not refit and len(evaluator.used_folds) == 1

    stopped_by_budget, reference, front = False, None, []
    try:
        searcher = searcher or import_module(f"efos.search.methods.{options.method}").search
        outcome = searcher(evaluator, options) if given is None else Outcome("no search", given)
        if outcome.choice is None:
            reference = [evaluator.validate(setting, exact=False) for setting in references][-1]
    except BudgetSpent as spent:
        outcome, stopped_by_budget = Outcome(str(spent)), True
    errors = [fit.error for fit in evaluator.fits if fit.error]
    # The reference may lie outside the space, and be the only fit that worked.
    nothing = outcome.choice is None and not (evaluator.candidates or evaluator.screened)
    if errors and (nothing or len(errors) == len(evaluator.fits)):
        raise Untunable(f"Every fit failed; check the space and the data. The first: {errors[0]}")

    warnings = list(outcome.warnings)
    score: float | None
    if outcome.choice is None:
        front = pareto(evaluator.candidates.values() or evaluator.screened)
        chosen = choose(front, options.pick, evaluator.standard_error)
        setting, score = chosen.setting, chosen.score
        if not isinstance(options.pick, str) and chosen.score < options.pick:
            warnings.append(f"No setting reached {options.pick:g}, so this is the best one.")
    else:
        setting, score = outcome.choice, outcome.score
    source = evaluator.source(setting) if front and evaluator.keep_models else None
    final = _final(trainer, ledger, setting, source)
    shares = trainer.class_shares(final.model, final.fold)
    search = ledger.search()

    tested = sum(split.test) > 0
    test_score, recall = trainer.test(final.model, shares, TEST_BLOCK if tested else 0)
    if not tested:
        warnings.append(NO_TEST)
    commonest = int(np.argmax(split.counts(split.training_blocks(None))))
    validated_on = split.counts(evaluator.used_folds)
    baseline = metrics.baseline(trainer.metric, commonest, split.test if tested else validated_on)
    shown = test_score if tested else score
    if shown is not None and shown <= baseline + 1e-12 and not trainer.evaluate:
        warnings.append(
            f"The model does no better than always answering {about.classes[commonest]!r}. "
            "Try another algorithm or, for rare classes, the metric balanced_accuracy."
        )
    if errors:
        warnings.append(f"{len(errors)} of the fits failed, the first with: {errors[0]}")

    rate = costs.cpu_seconds_per_work([*evaluator.fits, *final.fits])
    joules_per_work = rate * search.joules / max(search.cpu_seconds, 1e-9)

    def point(candidate: Candidate) -> Point:
        joules = candidate.work * joules_per_work
        return Point(
            params=candidate.setting, score=candidate.score, work=candidate.work, joules=joules
        )

    if not front:
        work = final.fits[0].work or final.fits[0].cpu_seconds
        chosen = Candidate(setting, test_score if score is None else score, work)
    error = evaluator.standard_error(chosen.score)
    name = "your current settings" if options.current else reference_name
    phases = ledger.phases(search)
    energy = total(phases)
    result = Result(
        dataset=about,
        algorithm=options.algorithm,
        method=options.method if given is None else "refit",
        metric=trainer.metric,
        seed=options.seed,
        params=setting,
        no_effect=tuple(n for n in setting if n in evaluator.structure.inert),
        validation_score=score,
        standard_error=error,
        test_score=test_score if tested else None,
        baseline_score=baseline,
        recall=dict(zip(about.classes, recall, strict=True)),
        trials=len(evaluator.trials),
        settings_scored=evaluator.settings_scored,
        fits=len(evaluator.fits) + len(final.fits),
        reuse=reuse,
        energy=energy,
        phases=phases,
        training=point(chosen),
        front=tuple(map(point, front)),
        reference=reference and point(reference),
        reference_name=name,
        payoff=reference
        and costs.payoff(point(chosen), point(reference), name, error, energy.joules),
        walk=outcome.walk,
        model=final.words,
        cut_from=final.cut_from,
        stopped=outcome.stopped,
        decided_by_measurement=stopped_by_budget or (bool(front) and not algorithm.counted),
        resumed=bool(ledger.earlier),
        warnings=tuple(warnings),
        environment=environment(trainer.folds.frame.sparkSession),
        options=options.model_dump(mode="json"),
    )
    return Tuned(result, evaluator.trials, final.model, shares)


def total(phases: Phases) -> Energy:
    return phases.start + phases.search + phases.finish


def _final(
    trainer: Trainer, ledger: Ledger, setting: Setting, source: tuple[Fit, Any] | None
) -> Final:
    """The very model that was validated, if `source` can give it, or else a fit on all rows."""
    algorithm, split = trainer.algorithm, trainer.folds.split
    fits: list[Fit] = []

    def train(setting: Setting, fold: int | None) -> Any:
        model, fit = trainer.final(setting, fold)
        fits.append(ledger.record(fit.model_copy(update={"fold": None})).fit)
        return model

    if source:
        fit, model = source
        structure = algorithm.structure()
        differs = {name for name, value in fit.setting.items() if setting.get(name) != value}
        if not differs & structure.free:
            model = model or train(fit.setting, 0)  # a resumed run has lost it
            rows = trainer.folds.count(split.training_blocks(0))
            words = f"The model that was validated, trained on {rows:,} rows"
            if not differs & structure.nested:
                return Final(algorithm.finish(model, setting), 0, tuple(fits), f"{words}.")
            model = algorithm.finish(algorithm.cut(model, setting), setting)
            words += f" and cut from a larger forest ({describe(fit.setting)})."
            return Final(model, 0, tuple(fits), words, fit.setting)
    model = algorithm.finish(train(setting, None), setting)
    words = f"Trained with these settings on all {int(trainer.folds.shape.rows):,} non-test rows."
    return Final(model, None, tuple(fits), words)
