"""What a block of code costs."""

import time
from typing import Any, Self

from efos.energy import host
from efos.energy.energy import Energy
from efos.energy.estimate import line_for
from efos.energy.processes import ProcessTree, now
from efos.energy.settings import EnergySettings


class Meter:
    """The estimate for this process tree. Sensors and executors are not covered yet."""

    def __init__(
        self,
        settings: EnergySettings,
        *,
        cores: float | None = None,
        since_process_start: bool = False,
    ) -> None:
        self._line = line_for(settings, host.cpu_id(), host.machine_cpus())
        self._cores = cores or host.usable_cpus()
        self._since_process_start = since_process_start
        self._final: Energy | None = None

    def __enter__(self) -> Self:
        self._tree = ProcessTree(since_process_start=self._since_process_start)
        self._start = time.monotonic() - (now() - self._tree.started)
        return self

    def __exit__(self, *_: object) -> None:
        self._final = self.read()

    def follow(self, spark: Any) -> None:
        self._tree.adopt(spark._jvm.ProcessHandle.current().pid())

    def read(self) -> Energy:
        if self._final:
            return self._final
        cpu, wall = self._tree.cpu_seconds(), time.monotonic() - self._start
        return Energy(
            joules=cpu * self._line.joules_per_cpu_second,
            idle_joules=wall * self._line.idle_watts * host.usable_cpus(),
            cpu_seconds=cpu,
            wall_seconds=wall,
            cpu_percent=100 * cpu / self._cores / wall,
            cpu_percent_sum=100 * cpu / self._cores,
            source=self._line.source,
        )


def measure(**settings: Any) -> Meter:
    return Meter(EnergySettings(**settings))
