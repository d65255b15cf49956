"""One machine's account: which part of its energy is ours."""

from dataclasses import dataclass, field
from typing import NamedTuple

from efos.energy.estimate import Line
from efos.energy.processes import TICK_SECONDS

SHORTEST_SECONDS = 0.5
"""Shorter intervals are joined: CPU time comes in ticks, and a counter may be slow to move."""


class Interval(NamedTuple):
    seconds: float = 0
    cpu_seconds: float = 0
    """Ours."""
    busy_seconds: float = 0
    """Everybody's."""
    joules: float | None = 0
    """The machine's; None where the sensor failed."""

    def then(self, later: "Interval") -> "Interval":
        return Interval(
            self.seconds + later.seconds,
            self.cpu_seconds + later.cpu_seconds,
            self.busy_seconds + later.busy_seconds,
            None if self.joules is None or later.joules is None else self.joules + later.joules,
        )


@dataclass
class Ledger:
    """In each interval we are charged our share, by CPU time, of the energy above idle.

    With no sensor, and for any interval in which it fails, the estimate's line applies.
    """

    line: Line
    usable_cpus: float
    sensor: str | None = None
    sensor_idle_watts: float | None = None
    _open: Interval = field(default_factory=Interval)
    _metered_joules: float = 0
    _metered_cpu_seconds: float = 0
    _unmetered_cpu_seconds: float = 0
    _estimated_cpu_seconds: float = 0
    _failed_seconds: float = 0
    _has_measured: bool = False

    def add(self, interval: Interval) -> None:
        self._open = whole = self._open.then(interval)
        if whole.seconds < SHORTEST_SECONDS and whole.joules is not None:
            return
        self._open = Interval()
        if whole.joules:
            self._has_measured = True
            self._metered_joules += self._share(whole)
            self._metered_cpu_seconds += whole.cpu_seconds
        else:
            self._estimated_cpu_seconds += whole.cpu_seconds
            self._failed_seconds += whole.seconds

    def add_unmetered(self, cpu_seconds: float) -> None:
        """CPU time from before the sensor was read. It costs what our metered CPU time does."""
        self._unmetered_cpu_seconds += cpu_seconds

    def joules(self, pending_cpu_seconds: float = 0) -> float:
        """`pending_cpu_seconds` were used since a lagging sensor's last sample."""
        metered = self._metered_joules + self._share(self._open)
        metered_cpu_seconds = self._metered_cpu_seconds + self._open.cpu_seconds
        rate = metered / metered_cpu_seconds if metered_cpu_seconds else 0
        if self.sources() == [self.line.source]:
            rate = self.line.joules_per_cpu_second
        unmetered = rate * (self._unmetered_cpu_seconds + pending_cpu_seconds)
        return metered + unmetered + self._estimated_cpu_seconds * self.line.joules_per_cpu_second

    def idle_watts(self) -> float:
        if self.sensor:
            return self.sensor_idle_watts or 0
        return self.line.idle_watts * self.usable_cpus

    def sources(self) -> list[str]:
        if not self.sensor:
            return [self.line.source]
        if not self._failed_seconds:
            return [self.sensor]
        return [self.sensor, self.line.source] if self._has_measured else [self.line.source]

    def notes(self) -> list[str]:
        if not self.sensor:
            return [self.line.note]
        if self.sensor_idle_watts is None:
            notes = [
                f"Idle power is unknown, as {self.sensor} was never read at rest: the joules "
                "include our share of it. Set sensor_idle_watts, or run `efos measure -- true` "
                "on the machine at rest."
            ]
        else:
            notes = [f"Measured by {self.sensor}, above {self.sensor_idle_watts:.2f} W at rest."]
        if self._failed_seconds:
            notes += [f"For a time {self.sensor} stood still or was unreadable.", self.line.note]
        return notes

    def _share(self, interval: Interval) -> float:
        active_joules = (interval.joules or 0) - (self.sensor_idle_watts or 0) * interval.seconds
        # Under one tick the machine looks idle, and any noise would be ours alone.
        least = min(TICK_SECONDS, interval.seconds)
        busy_seconds = max(interval.busy_seconds, interval.cpu_seconds, least)
        return max(0, active_joules) * interval.cpu_seconds / busy_seconds if busy_seconds else 0
