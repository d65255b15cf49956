import base64
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from report.made_up import HOSTILE, result, saved

from efos.energy.trace import Trace
from efos.report.figures import front_figure, styled, time_figure, trace_figure
from efos.report.page import write_page
from efos.report.runs import read_runs
from efos.report.wording import plain


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.figures, self.text = set(), [], {}, ""
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.addresses += [attributes[key] for key in ("src", "href") if key in attributes]
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(attributes["src"].split(",")[1]))
            texts = svg.iter("{http://www.w3.org/2000/svg}text")
            self.figures[attributes["alt"]] = " ".join(text.text for text in texts)

    def handle_data(self, data):
        self.text += f" {data}"


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("résultats 1")
    results = [
        result(name, method=method, origin=origin, seed=seed)
        for name, origin in (("apples", "real"), ("pears", "synthetic"))
        for method in ("efos", "frontier")
        for seed in (7, 8)
    ]
    (folder / "trace.csv").write_text("time,watts\n0,10\n1,11\n2,20\n3,21\n")
    (folder / "figures").mkdir()
    (folder / "figures/stale.png").touch()
    runs = saved(folder, results)
    write_page(runs, folder / "report.html", folder / "trace.csv", folder / "figures")
    return folder


def test_the_first_screen_answers_the_five_questions(experiment):
    first = Page(experiment / "report.html").text.split("Table II")[0]
    for words in ("GLM max_iter=55, threshold=0.3", "89.00% accuracy on test rows", "over 2 seeds"):
        assert words in first
    for words in ("4.00 J estimated", "145 J estimated", "pears (synthetic)", "T = 10"):
        assert words in first
    assert "run 2/model" in first


def test_the_page_needs_no_other_file(experiment):
    page = Page(experiment / "report.html")
    assert not page.tags & {"script", "link"}
    assert all(address.startswith(("#", "data:")) for address in page.addresses)


def test_the_page_holds_claims_and_the_record(experiment):
    text = Page(experiment / "report.html").text
    for words in ("Santander takes longest not testable", "overhead", "Published T_E"):
        assert words in text
    for words in ("Seed 7, 8", "Abacus 9", "pyspark 4.3.0", "ab" * 32):
        assert words in text


def test_figures_carry_units_marks_and_their_data(experiment):
    figures = Page(experiment / "report.html").figures
    for words in ("recommended", "EFOS's choice", "MLlib's defaults", "(J, estimated)", "T = 10"):
        assert words in figures["GLM on apples"]
    assert "pears (synthetic)" in figures["Tuning time: GLM"]
    assert "published" in figures["CPU usage while tuning"]
    assert "e_t = 12.5 W" in figures["Power trace"]
    assert "(W, measured)" in figures["Power trace"]


def test_each_figure_is_saved_as_pdf_and_png(experiment):
    stems = ("time_glm", "cpu", "trace", "front_apples.glm.frontier", "front_pears.glm.frontier")
    starts = {path.name: path.read_bytes()[:4] for path in (experiment / "figures").iterdir()}
    assert starts == {f"{s}.pdf": b"%PDF" for s in stems} | {f"{s}.png": b"\x89PNG" for s in stems}


def test_the_time_figure_plots_the_trials(tmp_path):
    runs = read_runs(saved(tmp_path, [result(iterations=3)], trial_seconds=[5, 1, 2]))
    with styled():
        [line] = time_figure(runs, ["apples"]).figure.axes[0].get_lines()
    assert line.get_xydata().tolist() == [[1, 5], [2, 6], [3, 8]]


def test_the_trace_figure_draws_no_line_across_a_pause():
    trace = Trace((1, 1, 4, 4), (1,) * 4, (1, 2, 9, 10), (None,) * 4, "estimate")
    with styled():
        readings, threshold = trace_figure(trace, [2.5]).figure.axes[0].get_lines()
    np.testing.assert_equal(readings.get_ydata(), [1, 1, np.nan, 4, 4])
    assert set(threshold.get_ydata()) == {2.5}


def test_the_front_figure_plots_joules_against_percent():
    with styled():
        lines = front_figure(result(method="frontier"), None, None).figure.axes[0].get_lines()
    assert {line.get_label(): line.get_xydata().tolist()[-1] for line in lines} == {
        "front": [10, 90.5],
        "recommended": [4, 90],
        "MLlib's defaults": [12, 90],
    }


def test_names_stay_text_in_the_page_and_its_figures(tmp_path):
    results = [result(name, classes=HOSTILE, warnings=HOSTILE) for name in HOSTILE]
    results.append(result(HOSTILE[0], HOSTILE[3], "frontier", reference_name=HOSTILE[4]))
    write_page(saved(tmp_path, results), tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags
    for name in map(plain, HOSTILE):
        assert f"{name}: " in page.text
        assert name in page.figures["Tuning time: GLM"].split("T = 10.")[1]  # the legend


def test_one_run_gets_one_figure_and_loads_neither_pandas_nor_spark(tmp_path):
    [run] = saved(tmp_path, [result(method="frontier", test_score=None)])
    code = (
        "import sys, pathlib; from efos.report.page import write_page;"
        "run = pathlib.Path(sys.argv[1]); write_page([run], run / 'report.html');"
        "assert not {'pandas', 'pyspark'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code, run], check=True)
    page = Page(run / "report.html")
    assert list(page.figures) == ["GLM on apples"]
    assert "90.00% accuracy on validation rows" in page.text
    assert "Method efos did not run" in page.text
