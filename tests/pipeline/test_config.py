import re
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from efos.core.errors import EfosError
from efos.pipeline.config import Config, check_config
from efos.tasks.classification import Classification

ROOT = Path(__file__).parents[2]


def config(text=""):
    merged = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    update_config(merged, yaml.safe_load(text) or {})
    return check_config(merged)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("algoritms: [glm]", "algoritms: unknown key; did you mean 'algorithms'?"),
        ("efos: {iteration: 3}", "efos.iteration: unknown key; did you mean 'iterations'?"),
        (
            "catalogue: {digits: {lable: 1}}",
            "catalogue.digits.lable: unknown key; did you mean 'label'",
        ),
        ("algorithms: [xyz]", "algorithms: unknown algorithm 'xyz'; choose from als, bayes"),
        ("methods: [Frontier]", "methods: unknown method 'Frontier'; did you mean 'frontier'?"),
        ("datasets: [iris]", "datasets: unknown data set 'iris'"),
        ("datasets: []", "datasets: it is empty"),
        (
            "spaces: {glm: {max_iter: {low: 9, high: 2}}}",
            "spaces.glm.max_iter: the range 9..2 is empty",
        ),
        ("spaces: {glm: {max_iter: []}}", "spaces.glm.max_iter: it is empty"),
        (
            "spaces: {glm: {maxiter: [1]}}",
            "spaces.glm.maxiter: unknown parameter; did you mean 'max_iter'",
        ),
        ("spaces: {glm: {max_iter: [1.5]}}", "spaces.glm.max_iter: 1.5 has the wrong type"),
        (
            "spaces: {glm: {threshold: [50]}}",
            "spaces.glm.threshold: a threshold lies between 0 and 1",
        ),
        (
            "spaces: {dnn: {hidden_layers: [8, 4]}}",
            "spaces.dnn.hidden_layers: give a list of networks",
        ),
        ("spaces: {xyz: {c: [1]}}", "spaces.xyz: unknown algorithm"),
        ("efos: {iterations: 0}", "efos.iterations: input should be greater than 0, not 0"),
        ("efos: {start: {glm: {max_iter: 5}}}", "efos.start: max_iter 5 is not in the space"),
        ("pick: all", "pick: give one_se, best or a score, not 'all'"),
    ],
)
def test_a_fault_is_one_line_that_names_its_key(text, message):
    with pytest.raises(EfosError) as raised:
        config(text)
    assert str(raised.value).startswith(f"config: {message}")
    assert "\n" not in str(raised.value)


def test_numbers_and_selections_as_people_type_them():
    typed = config("algorithms: glm, bayes,glm\nspaces: {glm: {tol: [1e-4, 1e-6], reg_param: 0.1}}")
    assert typed.algorithms == ["glm", "bayes"]
    axes = typed.run_options("glm", "frontier").search_space(Classification(2)).axes
    assert (axes["tol"].values, axes["reg_param"].values) == ((1e-6, 1e-4), (0.1,))


@pytest.mark.parametrize("name", ["config", "paper", "paper-sized"])
def test_shipped_experiments_retrain_on_every_iteration(name):
    assert config((ROOT / f"config/{name}.yaml").read_text()).efos.reuse is False


def test_a_run_reads_only_its_own_slice():
    before, after = config(), config("efos: {iterations: 3}\nspaces: {glm: {max_iter: [5]}}")
    assert before.run_options("bayes", "frontier") == after.run_options("bayes", "frontier")
    assert before.run_options("bayes", "efos") == config("pick: best").run_options("bayes", "efos")
    assert config("repeats: 2").runs() == ["efos", "efos/seed-1", "frontier", "frontier/seed-1"]


def test_the_shipped_config_explains_every_key():
    text = (ROOT / "config/config.yaml").read_text()
    assert [key for key in Config.model_fields if not re.search(f"(?m)^(# )?{key}:", text)] == []
