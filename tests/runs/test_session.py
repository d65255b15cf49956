"""Which runs get the Spark that an earlier one left."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from efos.core.energy import Energy
from efos.runs.session import SharedSpark
from efos.spark.settings import SparkSettings

METER = SimpleNamespace(read=Energy, follow=lambda _: None)


@pytest.mark.parametrize(
    ("changes", "short", "is_kept"),
    [
        ({}, True, True),
        ({"memory_mb": 1024}, True, True),
        ({"memory_mb": 4000}, True, False),
        ({"cores": 2}, True, False),
        ({"conf": {"spark.memory.fraction": "0.5"}}, True, False),
        ({}, False, False),
    ],
)
def test_a_run_gets_only_a_jvm_like_its_own(monkeypatch, changes, short, is_kept):
    running = []

    @contextmanager
    def spark_session(settings, short):
        running.append(object())
        yield running[-1]
        running.pop()

    monkeypatch.setattr("efos.spark.session.spark_session", spark_session)
    shared, settings = SharedSpark(), {"cores": 1, "memory_mb": 2000}
    session = shared.session_for(SparkSettings(**settings), METER)
    session.short = True
    first = session.spark
    session = shared.session_for(SparkSettings(**settings | changes), METER)
    session.short = short
    assert (session.spark is first) == is_kept and running == [session.spark]
    shared.stop()
    assert not running
