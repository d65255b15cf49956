import pytest
from report.made_up import point, result

from efos.report.choice import choose, gains, on_front, short_front


def frontier(algorithm="glm", **fields):
    return result(algorithm=algorithm, method="frontier", **fields)


def test_the_choice_ignores_test_scores_and_later_seeds():
    winner = frontier("dnn", validation_score=0.9, test_score=0.5)
    others = [
        frontier(validation_score=0.8, test_score=0.99),
        frontier(validation_score=0.99, seed=1),
        frontier("bayes", validation_score=None),
    ]
    assert choose([*others, winner]).best is winner


def test_a_cheaper_rival_is_named_only_within_one_standard_error():
    def cheaper(score):
        rival = frontier("bayes", validation_score=score, training=point(1, score))
        return choose([frontier(), rival]).cheaper

    assert cheaper(0.895).startswith("Bayes validates within one standard error")
    assert cheaper(0.885) is None


def test_efos_is_priced_on_the_fronts_own_line():
    placed = on_front(result(), frontier())
    assert (placed.joules, placed.score) == (pytest.approx(2 + 60 / 10), 0.85)


def test_a_front_of_one_point_prices_work_in_proportion():
    def alone(work):
        return frontier(front=(point(work, 0.9),), training=point(work, 0.9), reference=None)

    assert on_front(result(), alone(20)).joules == pytest.approx(3 * 4)
    assert on_front(result(), alone(60)).joules == 8


def test_gains_never_divide_joules_of_different_sources():
    assert gains([result(), frontier(joules=25)]).lines[0][3:] == ["5.00", "0.50", "0.25"]
    assert gains([result(), frontier(joules=25, source="rapl")]).rows[0]["tuning"] is None
    assert gains([frontier()]) is None


def test_a_short_front_keeps_its_ends_and_the_recommendation():
    front = tuple(point(work, work / 100) for work in range(1, 61))
    for chosen in front:
        kept = short_front(frontier(front=front, params=chosen.params, training=chosen), 8)
        assert len(kept) <= 8
        assert (kept[0], kept[-1]) == (front[0], front[-1])
        assert chosen in kept
