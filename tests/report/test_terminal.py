import io

import pytest
from report.made_up import HOSTILE, result
from rich.console import Console

from efos.report.terminal import print_results


def printed(*results, width=200):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    print_results(results, console)
    return console.file.getvalue()


def test_one_run_shows_its_front_score_recall_payoff_warnings_and_cost():
    text = printed(result(method="frontier", warnings=("Mind the gap.",), resumed=True))
    [marked] = [line for line in text.splitlines() if line.startswith("*")]
    assert marked.split()[1:] == ["90.00%", "4.00", "J", "max_iter=55,", "threshold=0.3"]
    for words in ("89.00% on test rows", "60.00%", "no: 95.00%, yes: 85.00%", "19 retrainings"):
        assert words in text
    for words in ("Mind the gap.", "resumed", "145 J", "estimated from CPU time"):
        assert words in text


def test_algorithms_rank_by_validation_and_their_costs_add_up():
    text = printed(
        result(algorithm="glm", method="frontier", validation_score=0.7, test_score=0.99),
        result(algorithm="bayes", method="frontier", validation_score=0.8, test_score=0.5),
    )
    assert text.index("Bayes") < text.index("GLM")
    assert "The front of Bayes" in text
    assert "290 J" in text


def test_a_walk_with_no_front_and_no_test_rows():
    text = printed(result(test_score=None, origin="synthetic"))
    assert "85.00% on validation rows" in text
    assert "apples (synthetic), T = 10" in text


@pytest.mark.parametrize("name", [*HOSTILE, "[/bold] :smile:"])
def test_names_are_neither_markup_nor_escapes(name):
    one = result(name, name, "frontier", classes=(name, "b"), params={"x": name}, warnings=(name,))
    text = printed(one, result(validation_score=0.1))
    assert "\x1b" not in text
    assert text.count(name.replace("\x1b", " ")) == 8  # every place that shows one of them
