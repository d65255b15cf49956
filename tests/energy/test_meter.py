import os
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import psutil
import pytest
from energy.fake_sensor import IDLE_WATTS, JOULES_PER_CPU_SECOND, spin, spin_code

import efos
from efos.core import host
from efos.core.energy import Energy
from efos.energy.meter import CONNECT_SERVER, Meter
from efos.energy.processes import ProcessTree
from efos.energy.sensors import idle
from efos.energy.settings import EnergySettings


def children_seconds(tree_run):
    """What the tree counts beyond this process's own time."""
    tree, own = ProcessTree(), time.process_time()
    tree_run(tree)
    return tree.cpu_seconds() - (time.process_time() - own)


def test_short_lived_children_count():
    counted = children_seconds(lambda _: [spin(0.05) for _ in range(6)])
    assert counted == pytest.approx(0.3, abs=0.06)


def test_a_child_seen_alive_and_then_reaped_counts_once():
    def run(tree):
        shell = subprocess.Popen(["sh", "-c", '"$0" -Sc "$1"; :', sys.executable, spin_code(0.3)])
        while shell.poll() is None:
            tree.cpu_seconds()
            time.sleep(0.02)

    assert children_seconds(run) == pytest.approx(0.3, abs=0.06)


def test_a_child_that_nobody_waits_for_keeps_its_time():
    """As PySpark's daemon treats its workers."""

    def run(tree):
        code = spin_code(0.3) + "\nprint(flush=True); input()"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        previous = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        try:
            child = subprocess.Popen([sys.executable, "-Sc", code], **pipes)
            child.stdout.readline()
            tree.cpu_seconds()
            child.communicate(b"\n")
        finally:
            signal.signal(signal.SIGCHLD, previous)

    assert children_seconds(run) == pytest.approx(0.3, abs=0.06)


def test_the_estimate_and_what_lies_beyond_the_chip():
    watts = {"idle_watts": 2 * os.cpu_count(), "full_watts": 12 * os.cpu_count()}
    settings = EnergySettings(**watts, pue=1.5, co2e_grams_per_kwh=400, price_per_kwh=0.3)
    with Meter(settings, cores=4) as meter:
        spin(0.2)
    energy = meter.read()
    # A CPU second costs its even share at full load, and more on an emptier machine.
    assert 9.999 <= energy.joules / energy.cpu_seconds <= 10 * os.cpu_count() ** 0.5
    assert energy.error_range[0] < 1 < energy.error_range[1]
    assert energy.method == "estimate"
    assert energy.idle_joules == pytest.approx(2 * host.usable_cpus() * energy.wall_seconds)
    assert energy.cpu_percent == pytest.approx(25 * energy.cpu_seconds / energy.wall_seconds)
    kwh = energy.joules * 1.5 / 3_600_000
    assert (energy.facility_kwh, energy.co2e_grams, energy.cost) == pytest.approx(
        (kwh, 400 * kwh, 0.3 * kwh)
    )
    spin(0.02)
    assert meter.read() == energy


def test_since_process_start(sensor):
    settings = EnergySettings(sensor_idle_watts=IDLE_WATTS)
    with Meter(settings, since_process_start=True) as meter:
        spin(0.6)
    energy = meter.read()
    assert energy.cpu_seconds >= time.process_time() + 0.5
    assert energy.wall_seconds == pytest.approx(time.time() - psutil.Process().create_time(), abs=2)
    assert energy.joules == pytest.approx(JOULES_PER_CPU_SECOND * energy.cpu_seconds, rel=0.2)


def test_a_shells_earlier_commands_are_not_charged_to_its_last():
    report = (
        "import time; from efos.energy.processes import ProcessTree\n"
        "tree = ProcessTree(since_process_start=True)\n"
        "print(tree.cpu_seconds() - time.process_time())"
    )
    script = '"$0" -c "$1"; exec "$0" -c "$2"'
    command = ["sh", "-c", script, sys.executable, spin_code(0.5), report]
    assert float(subprocess.check_output(command)) == pytest.approx(0, abs=0.1)


def test_the_threads_of_this_process_are_charged():
    def burn():
        while time.thread_time() < 0.2:
            pass

    with efos.measure() as meter:
        worker = threading.Thread(target=burn)
        worker.start()
        worker.join()
    assert meter.read().cpu_seconds == pytest.approx(0.2, abs=0.08)
    assert meter.read().joules > 0


def test_a_session_with_no_jvm_handle_is_named_once_as_unseen():
    with efos.measure() as meter:
        meter.follow(SimpleNamespace())
        meter.follow(SimpleNamespace())
    assert meter.read().missing == (CONNECT_SERVER,)


def test_wrong_use_gets_a_message():
    with pytest.raises(efos.EfosError, match="has not started"):
        efos.measure().read()
    with pytest.raises(efos.EfosError, match="pue: input should be greater"):
        efos.measure(pue=0)


JOB = """
import sys, time, pathlib, efos, efos.energy.sensors.rapl
efos.energy.sensors.rapl.POWERCAP = pathlib.Path(sys.argv[1])
meter = efos.measure(sensor_idle_watts=float(sys.argv[2]))
print(flush=True); input()
with meter:
    end = time.process_time() + float(sys.argv[3])
    while time.process_time() < end: pass
print(meter.read().model_dump_json())
"""


def test_concurrent_jobs_share_the_counter_and_a_stranger_is_not_charged(sensor):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    command = [sys.executable, "-c", JOB, str(sensor.root), str(IDLE_WATTS)]
    jobs = [subprocess.Popen([*command, seconds], **pipes) for seconds in ("0.6", "1.2")]
    for job in jobs:
        job.stdout.readline()
    before = sensor.active_joules()
    for job in jobs:
        job.stdin.write("\n")
    spin(1.2)
    energies = [Energy.model_validate_json(job.communicate()[0]) for job in jobs]
    assert [energy.joules / JOULES_PER_CPU_SECOND for energy in energies] == pytest.approx(
        [0.6, 1.2], rel=0.15
    )
    assert sum(energy.joules for energy in energies) < sensor.active_joules() - before
    for energy in energies:
        assert (energy.source, energy.label) == ("rapl", "measured")
        assert energy.idle_joules == pytest.approx(IDLE_WATTS * energy.wall_seconds)


def test_windows_shorter_than_the_sampling_interval(sensor):
    total = Energy()
    for _ in range(4):
        with efos.measure(sensor_idle_watts=IDLE_WATTS) as meter:
            spin(0.2)
        total += meter.read()
    assert total.joules == pytest.approx(JOULES_PER_CPU_SECOND * total.cpu_seconds, rel=0.2)


def test_readings_never_fall(sensor):
    with efos.measure(sensor_idle_watts=IDLE_WATTS) as meter:
        joules = [meter.read().joules for _ in range(400)]
    assert joules == sorted(joules)


def test_a_counter_that_stops_is_no_measurement(sensor):
    with efos.measure(sensor_idle_watts=IDLE_WATTS) as meter:
        time.sleep(0.55)
        sensor.frozen = True
        time.sleep(0.05)
        assert meter.read().measured
        spin(0.1)
        time.sleep(0.5)
    assert (meter.read().source, meter.read().label) == ("estimate+rapl", "partly estimated")
    assert meter.read().error_range


def test_idle_power_is_read_at_rest_and_remembered(sensor, monkeypatch):
    monkeypatch.setattr(idle, "at_rest", lambda *_: False)
    with efos.measure() as meter:
        pass
    assert meter.read().idle_joules == 0
    assert "Idle power is unknown" in meter.read().notes[0]

    monkeypatch.setattr(idle, "at_rest", lambda *_: True)
    with efos.measure() as first:
        pass
    watts = first.read().idle_joules / first.read().wall_seconds
    assert 0.9 * IDLE_WATTS < watts < 1.1 * (IDLE_WATTS + JOULES_PER_CPU_SECOND * os.cpu_count())

    monkeypatch.setattr(idle, "at_rest", lambda *_: False)
    with efos.measure() as later:
        pass
    assert later.read().notes == first.read().notes


def test_a_local_session_is_counted_once(spark):
    jvm = psutil.Process(spark.sparkContext._jvm.java.lang.ProcessHandle.current().pid())
    with efos.measure() as meter:
        before = sum(jvm.cpu_times()[:2]) + time.process_time()
        meter.follow(spark)
        meter.follow(spark)
        spark.range(10**6).selectExpr("sum(sin(id))").collect()
        used = sum(jvm.cpu_times()[:2]) + time.process_time() - before
    assert meter.read().cpu_seconds == pytest.approx(used, rel=0.1, abs=0.05)
    assert meter.read().missing == ()
