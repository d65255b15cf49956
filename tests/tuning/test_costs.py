import pytest

from efos.tuning.costs import WORK_PER_CLASS, cpu_seconds_per_work
from efos.tuning.journal import Fit


def fit(work, cpu_seconds, classes_loaded=0):
    return Fit(
        setting={},
        fold=0,
        share=1,
        work=work,
        cpu_seconds=cpu_seconds,
        classes_loaded=classes_loaded,
    )


def test_a_lone_cold_fit_states_the_cost_of_a_warm_one():
    cold = fit(1, 2 * (1 + 3000 * WORK_PER_CLASS), classes_loaded=3000)
    assert cpu_seconds_per_work([cold]) == pytest.approx(cpu_seconds_per_work([fit(1, 2)]))


def test_small_fits_and_one_disturbed_fit_leave_the_rate_alone():
    assert cpu_seconds_per_work([fit(1, 50), fit(1, 50), fit(9, 18), fit(10, 20), fit(10, 70)]) == 2
