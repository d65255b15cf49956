from importlib import import_module

import pytest
from toys import Toy

from efos.search.front import choose, pareto
from efos.search.methods import frontier, method_names
from efos.search.objective import Candidate, Structure
from efos.search.options import SearchOptions

OPTIONS = SearchOptions(algorithm="toy")
ITERATED = Structure(iterations="max_iter", growth={"max_iter": 3.2}, probe={"max_iter": 10})
NESTED = Structure(nested=frozenset({"depth"}), growth={"depth": 2}, probe={"depth": 4})
ITERATIONS = list(range(10, 101))


def fitted(toy, name):
    frontier.search(toy, OPTIONS)
    return [setting[name] for setting, _ in toy.asked]


@pytest.mark.parametrize("method", method_names())
def test_every_method_keeps_to_the_space_survives_failures_and_repeats_itself(method):
    def run():
        spec = {"k": list(range(1, 30)), "kind": ["a", "b"]}
        toy = Toy(spec, lambda s: None if s["k"] % 5 == 0 else 0.7 + s["k"] / 200)
        outcome = import_module(f"efos.search.methods.{method}").search(toy, OPTIONS)
        assert toy.asked and all(setting in toy.space for setting, _ in toy.asked)
        assert outcome.choice is None or outcome.choice in toy.space
        return toy.asked, outcome

    assert run() == run()


@pytest.mark.parametrize(
    ("formula", "converges_at", "rungs"),
    [
        (lambda s: s["max_iter"] / 200, 1000, [10, 32, 100]),
        (lambda s: 0.8, 1000, [10, 32]),
        (lambda s: s["max_iter"] / 200, 20, [10, 32]),
    ],
)
def test_iterations_grow_only_while_that_pays(formula, converges_at, rungs):
    toy = Toy({"max_iter": ITERATIONS}, formula, ITERATED, converges_at=converges_at)
    assert fitted(toy, "max_iter") == rungs


def test_one_fit_covers_a_small_nested_space_and_a_large_one_is_climbed():
    def plateau(setting):
        return min(setting["depth"], 6) / 10

    assert fitted(Toy({"depth": list(range(1, 9))}, plateau, NESTED), "depth") == [8]
    assert fitted(Toy({"depth": list(range(1, 65))}, plateau, NESTED), "depth") == [4, 8, 16]


def test_on_large_data_weak_settings_see_only_a_sample_cheapest_first():
    spec = {"max_iter": [10], "k": [4, 2, 3]}
    toy = Toy(spec, lambda s: 0.9 if s["k"] == 3 else 0.5, ITERATED, training_rows=200_000)
    frontier.search(toy, OPTIONS)
    assert [(s["k"], screen) for s, screen in toy.asked] == [
        (2, 0.1),
        (3, 0.1),
        (4, 0.1),
        (3, None),
    ]


def test_a_wide_space_is_searched_in_few_fits():
    toy = Toy({"k": list(range(1, 201))}, lambda s: 0.9 - abs(s["k"] - 140) / 1000)
    tried = fitted(toy, "k")
    assert len(tried) < 30
    assert min(abs(k - 140) for k in tried) <= 20  # two standard errors


def test_the_front_and_each_way_to_pick():
    points = [(1, 0.70), (2, 0.69), (3, 0.895), (4, 0.9), (5, 0.9)]
    front = pareto(Candidate({}, score, work) for work, score in points)
    assert [c.work for c in front] == [1, 3, 4]
    picks = {
        pick: choose(front, pick, lambda _: 0.01).work for pick in ("one_se", "best", 0.6, 0.99)
    }
    assert picks == {"one_se": 3, "best": 4, 0.6: 1, 0.99: 4}


@pytest.mark.parametrize(("slope", "grown"), [(0, {3}), (0.002, {2, 3})])
def test_a_runner_up_grows_only_if_growing_paid_for_the_leader(slope, grown):
    spec = {"max_iter": ITERATIONS, "k": [2, 3]}
    toy = Toy(spec, lambda s: 0.5 + s["k"] / 200 + slope * s["max_iter"], ITERATED)
    frontier.search(toy, OPTIONS)
    assert {setting["k"] for setting, _ in toy.asked if setting["max_iter"] > 10} == grown
