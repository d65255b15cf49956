"""The CPU time of a process tree, dead members included."""

import os
import resource
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

TICK_SECONDS = 0.01


def now() -> float:
    """Return the time on the clock of psutil's `create_time`, which may be a second off."""
    if sys.platform == "linux":
        return psutil.boot_time() + time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.time()


def _reaped_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime


# A shell hands its process to its last command, along with the time of all the earlier ones.
_INHERITED_SECONDS = _reaped_seconds()
_PYTHON_STARTED = now() - time.process_time()


def _process_start() -> float:
    return _PYTHON_STARTED if _INHERITED_SECONDS else psutil.Process().create_time()


@dataclass
class TrackedProcess:
    """A process of the tree, with its times as last seen."""

    process: psutil.Process
    parent: int
    own_seconds: float = 0
    reaped_seconds: float = 0
    owed_seconds: float = 0
    """Counted already for dead descendants, and due to turn up again in `reaped_seconds`."""


class ProcessTree:
    """This process, the processes it adopts, and all their descendants.

    The kernel credits a dead child's time to the parent that waits for it, which catches children
    too short-lived to be seen. Orphans and PySpark's workers are never waited for, so each member's
    last seen time is kept too.
    """

    def __init__(self, *, since_process_start: bool = False) -> None:
        self.started = _process_start() if since_process_start else now()
        self._since_process_start = since_process_start
        self._members: dict[int, TrackedProcess] = {}
        self._seen: set[int] = set()
        self._cpu_seconds = 0.0
        self._join(os.getpid(), count_past=since_process_start)

    def adopt(self, pid: int) -> float:
        """Return the past CPU seconds that covering `pid` too has added.

        All its life counts if it began in the window, or is our launcher and the window began with
        us. Otherwise it counts from now on.
        """
        before = self.cpu_seconds()
        if pid not in self._members:
            launcher = self._since_process_start and pid == os.getppid()
            born_since = psutil.Process(pid).create_time() >= self.started - TICK_SECONDS
            self._join(pid, count_past=launcher or born_since)
        return self._cpu_seconds - before

    def cpu_seconds(self) -> float:
        """Return the tree's CPU time so far."""
        self._discover()
        self._count(list(self._members))
        return self._cpu_seconds

    def _join(self, pid: int, *, count_past: bool) -> None:
        before, cpu_seconds = set(self._members), self._cpu_seconds
        process = psutil.Process(pid)
        _times(process)  # Raises if we may not read it.
        self._members.setdefault(pid, TrackedProcess(process, process.ppid()))
        self._seen.clear()
        self._discover()
        self._count([new for new in self._members if new not in before])
        if not count_past:
            self._cpu_seconds = cpu_seconds

    def _discover(self) -> None:
        # A stranger never becomes our descendant, so each process is looked at once.
        pids = set(psutil.pids())
        children: dict[int, list[psutil.Process]] = {}
        for pid in pids - self._seen - self._members.keys():
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                children.setdefault(process.ppid(), []).append(process)
        self._seen = pids
        parents = [pid for pid in self._members if pid in children]
        for parent in parents:
            for process in children.get(parent, ()):
                self._members[process.pid] = TrackedProcess(process, parent)
                parents.append(process.pid)

    def _count(self, pids: list[int]) -> None:
        # Parents are read before their children: one reaped in between is then not counted twice.
        reaped, dead = {}, []
        for pid in pids:
            member = self._members[pid]
            try:
                with member.process.oneshot():
                    member.parent = member.process.ppid()  # An orphan gets a new one.
                    own_seconds, reaped[pid] = _times(member.process)
            except psutil.Error:
                dead.append(pid)
                continue
            self._cpu_seconds += max(0, own_seconds - member.own_seconds)
            member.own_seconds = own_seconds
        for pid in reversed(dead):
            gone = self._members.pop(pid)
            if heir := self._members.get(gone.parent):
                heir.owed_seconds += gone.own_seconds + gone.reaped_seconds + gone.owed_seconds
        for pid, reaped_seconds in reaped.items():
            member = self._members[pid]
            gained = max(0, reaped_seconds - member.reaped_seconds)
            repaid = min(gained, member.owed_seconds)
            self._cpu_seconds += gained - repaid
            member.owed_seconds -= repaid
            member.reaped_seconds = reaped_seconds


def _times(process: psutil.Process) -> tuple[float, float]:
    """Return a process's own CPU seconds, and those of the children that it waited for."""
    if process.pid == os.getpid():
        # Finer than psutil's ticks, and has the children on macOS too.
        return time.process_time(), _reaped_seconds() - _INHERITED_SECONDS
    times = process.cpu_times()
    return times.user + times.system, times.children_user + times.children_system
