"""One tuning: search on twins, train once, check the twin, test. Every interface ends here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from efos.core.errors import OutOfMemory, Untunable
from efos.core.result import TwinCheck
from efos.core.setting import Setting, describe
from efos.search.finalists import decide_among
from efos.search.front import best_of, pareto
from efos.search.methods import method_module
from efos.search.objective import Candidate, Outcome, PowerReadings
from efos.search.options import check_pick
from efos.tasks.metrics.metric import Score
from efos.tuning.choice import Findings, run_search
from efos.tuning.evaluator import Evaluator, History, Progress
from efos.tuning.journal import Fit
from efos.tuning.ledger import Ledger
from efos.tuning.mllib import MllibTrainer, SettingFailed, Trained
from efos.tuning.options import TuneOptions
from efos.tuning.payoff import Change
from efos.tuning.problem import Problem
from efos.tuning.source import TEST
from efos.tuning.summary import Tuned
from efos.tuning.testing import Tested, test_model
from efos.tuning.twins import TwinTrainer

CHECK_ROWS = 20_000
CHECK_NOISE = 2.0  # standard errors of the difference, which add to the algorithm's tolerance
SCHEDULING_WEIGHT = 0.05  # Spark's own part of a fit has few hot loops, unlike that on the rows
AFTER_OUT_OF_MEMORY = 0.6  # of what the failed fit was expected to need


class Tuning:
    """Call `search_on_twins`, which needs no Spark if the source does not, and then `finish`.

    With `given`, train that setting and search nothing. `every_fold` validates on all folds,
    however large they are.
    """

    def __init__(
        self,
        problem: Problem,
        options: TuneOptions,
        ledger: Ledger,
        *,
        given: Setting | None = None,
        power: PowerReadings | None = None,
        progress: Callable[[Progress], None] | None = None,
        every_fold: bool = False,
    ) -> None:
        if not problem.opaque:
            check_pick(options.pick, problem.metric)
        self.problem, self.options, self.ledger = problem, options, ledger
        self.mllib = MllibTrainer(problem, ledger.meter)
        self._given, self._progress = given, progress
        self._reuse = options.efos.reuse or options.method != "efos"
        self._evaluator = partial(Evaluator, reuse=self._reuse, every_fold=every_fold, power=power)
        self._fold = 0 if options.refit is False else None
        self._out_of_memory: list[Fit] = []
        self._twins: TwinTrainer | None = None
        self._begin()

    def _begin(self) -> None:
        self._history = History(self.ledger, self.options.budget, self._progress)
        self._notes: list[str] = []
        self._findings: Findings | None = None
        self._searched = False

    def search_on_twins(self) -> None:
        """Run the search, if twins can answer for it."""
        problem, options = self.problem, self.options
        if self._searched:
            return
        self._searched = True
        if self._given is not None or not options.uses_twins:
            return
        reason = "no twin can run this evaluator" if problem.opaque else None
        if reason := reason or problem.algorithm.why_no_twin(problem.references):
            self._notes.append(f"MLlib raced the settings, because {reason}.")
            return
        problem.algorithm.import_twin()
        self._twins = TwinTrainer(problem, problem.source.twin_share(options.twin_memory_mb))
        problem.source.matrix({}, 0, self._twins.share)  # loading counts as the start
        with self.ledger.charging("search"):
            self._findings = self._search(self._twins)
        self._twins.release()

    def _search(self, trainer: TwinTrainer | MllibTrainer) -> Findings:
        search = partial(method_module(self.options.method).search, options=self.options)
        evaluator = self._evaluator(self.problem, trainer, self._history)
        return run_search(search, evaluator, self.problem.references)

    def _chosen(self, findings: Findings) -> Candidate | None:
        return findings.chosen(self.options.pick, self.problem.metric.sign)

    def planned_work(self) -> float:
        """Return about how much of MLlib's coming work an optimising compiler could speed up."""
        chosen = self._findings and self._chosen(self._findings)
        if chosen and self._twins and self._twins.share == 1:
            return chosen.work
        if self._given is not None:
            return self.problem.work(self._given)
        space = self.problem.algorithm.space
        middle = space.at([axis.middle for axis in space.axes.values()])
        one_fit, scheduling = self.problem.work(middle), self.problem.work(middle, rows=1)
        a_repeat = one_fit - (1 - SCHEDULING_WEIGHT) * scheduling
        return one_fit + a_repeat * (self.options.expected_fits() - 1)

    def ran_out_of_memory(self, error: OutOfMemory) -> None:
        """Rule out the latest fit and all of about its size, so that `finish` can run again."""
        latest = self.mllib.latest
        if latest is None or self._given is not None:
            raise error
        setting, needed_mb = latest
        self.mllib.limit_mb, self.mllib.latest = needed_mb * AFTER_OUT_OF_MEMORY - 1e-9, None
        failed = Fit(
            scored_by="mllib", setting=setting, fold=None, error="Spark ran out of memory."
        )
        self._out_of_memory.append(failed)
        self._begin()  # the ledger replays every fit that is done

    def finish(self) -> Tuned:
        """Return the final model, trained by MLlib and tested, with all that led to it."""
        self.search_on_twins()
        self.problem.source.load()
        with self.ledger.charging("search"):
            findings, final, check, twin_test = self._train_choice()
            for fit in self._out_of_memory:
                self._history.fits.append(fit)
                self._history.log_failure(fit, fit.setting)
        with self.ledger.charging("finish"):
            chosen, sign = self._chosen(findings), self.problem.metric.sign
            score = sign * chosen.merit.value if chosen else findings.outcome.score
            tested = test_model(self.problem, self.mllib, final, score)
            change = self._change(findings, chosen, tested, twin_test)
        if self._twins:
            self._twins.release()
        return Tuned(
            problem=self.problem,
            options=self.options,
            history=self._history,
            findings=findings,
            chosen=chosen,
            validation_score=score,
            final=final,
            check=check,
            tested=tested,
            change=change,
            reuse=self._reuse,
            is_refit=self._given is not None,
            notes=self._notes,
        )

    def _train_choice(self) -> tuple[Findings, Trained, TwinCheck | None, Score | None]:
        """Return the findings that count, the final model, its check, and its twin's test score."""
        if self._given is not None:
            findings = Findings(Outcome("no search", self._given))
            return findings, self._train(findings), None, None
        if self._findings is None or self._twins is None:
            findings = self._search(self.mllib)
            return findings, self._train(findings), None, None
        findings = self._without_too_large(self._findings)
        if self._twins.share < 1:
            findings = self._after_sample(findings, self._twins.share)
            return findings, self._train(findings), None, None

        final = check = None
        try:
            final = self._train(findings)
        except Untunable as error:
            self._notes.append(f"MLlib raced the settings, as the twins' choice failed. {error}")
        else:
            check, twin_test = self._check(self._twins, final)
            if check.passed:
                return findings, final, check, twin_test
        raced = self._search(self.mllib)
        chosen = self._chosen(raced)
        if final and chosen is None:
            self._notes.append("The twin failed its check, but the budget left no room for a race.")
            return replace(findings, outcome=raced.outcome, at_budget=True), final, check, None
        if not (final and chosen and chosen.setting == final.fit.setting):
            final = self._train(raced)
        return raced, final, check, None

    def _train(self, findings: Findings) -> Trained:
        chosen = self._chosen(findings)
        setting = chosen.setting if chosen else findings.outcome.choice
        if setting is None:
            raise Untunable("The budget ended before any setting was scored. Raise it.")
        self._history.announce(f"MLlib trains {describe(setting) or 'its defaults'}")
        try:
            final = self.mllib.train(setting, self._fold, effort=chosen.effort if chosen else None)
        except SettingFailed as failure:
            raise Untunable(f"MLlib could not train {describe(setting)}: {failure}") from None
        self._history.fits.append(self.ledger.record(final.fit).fit)
        return final

    def _without_too_large(self, findings: Findings) -> Findings:
        """Return the findings less what the heap cannot hold. Those count as failed trials."""
        candidates = list(findings.candidates)
        reasons = {id(c): self.mllib.why_too_large(c.setting, c.effort) for c in candidates}
        chosen = self._chosen(findings)
        if not chosen or not (reason := reasons[id(chosen)]):
            return findings
        fitting = [candidate for candidate in candidates if not reasons[id(candidate)]]
        if not fitting:
            raise Untunable(
                f"No setting fits. {reason} Give Spark more memory (`--memory-mb`, "
                "`spark.memory_mb`), or add smaller settings to the space."
            )
        for candidate in pareto(candidates):
            if error := reasons[id(candidate)]:
                failed = Fit(scored_by="mllib", setting=candidate.setting, fold=None, error=error)
                self._history.log_failure(failed, candidate.setting)
        return replace(findings, candidates=fitting)

    def _after_sample(self, findings: Findings, share: float) -> Findings:
        self._notes.append(
            f"Twins saw {share:.0%} of the rows, which is what fits their memory, so MLlib "
            "decided among their finalists."
        )
        leaders = [self._chosen(findings), best_of(findings.candidates)]
        finalists = [leader.setting for leader in leaders if leader]
        evaluator = self._evaluator(self.problem, self.mllib, self._history)
        decided = run_search(partial(decide_among, finalists), evaluator, self.problem.references)
        if decided.candidates:
            return decided
        return replace(findings, outcome=decided.outcome, at_budget=True)

    def _check(self, twins: TwinTrainer, final: Trained) -> tuple[TwinCheck, Score | None]:
        """Return how twin and model compare on their training rows, and the twin's test score.

        One twin gives both. The test score serves the payoff alone, and decides nothing.
        """
        problem, source, setting = self.problem, self.problem.source, final.fit.setting
        training = source.training(self._fold)
        sample = training.within(CHECK_ROWS / source.count(training))
        predicted = self.mllib.predict(final, sample)
        real = problem.score(predicted.truth, predicted.predictions)
        parts = [sample.within(sample.share * predicted.share)]
        parts += [TEST] if source.count(TEST) else []
        twin, *on_test_rows = twins.score(setting, self._fold, parts)
        gap = twin - real
        tolerance = (problem.algorithm.tolerance or 0) * problem.metric.scale(predicted.truth)
        tolerance += CHECK_NOISE * gap.standard_error
        check = TwinCheck(
            params=setting,
            twin_score=twin.value,
            mllib_score=real.value,
            tolerance=tolerance,
            passed=abs(gap.value) <= tolerance,
        )
        self._history.fits.append(Fit(scored_by="twin", setting=setting, fold=self._fold))
        return check, next(iter(on_test_rows), None)

    def _change(
        self, findings: Findings, chosen: Candidate | None, tested: Tested, twin_test: Score | None
    ) -> Change | None:
        """Return the choice's score less the reference's, on rows that chose neither if any."""
        reference = findings.reference
        if chosen is None or reference is None:
            return None
        on_validation_rows = (chosen.merit - reference.merit).times(self.problem.metric.sign)
        if not tested.on_test_rows or chosen.setting == reference.setting:
            return Change(on_validation_rows, "validation", findings.scored_by)
        if twin_test and self._twins:
            (theirs,) = self._twins.score(reference.setting, self._fold, [TEST])
            self._history.fits.append(Fit(scored_by="twin", setting=reference.setting, fold=None))
            return Change(twin_test - theirs, "test", "twin")
        try:
            trained = self.mllib.train(reference.setting, self._fold)
        except SettingFailed:
            return Change(on_validation_rows, "validation", findings.scored_by)
        self._history.fits.append(trained.fit)
        return Change(tested.score - self.mllib.score(trained, TEST), "test", "mllib")
