"""A sysfs tree whose counters follow this machine's real CPU load along a known line."""

import subprocess
import sys
import threading
import time

import psutil

IDLE_WATTS = 30
JOULES_PER_CPU_SECOND = 20

# folder: name, share of the true power, range in joules (None: unreadable)
ZONES = {
    "intel-rapl:0": ("package-0-die-0", 0.5, 67),
    "intel-rapl:0:0": ("core", 0.4, 262143),
    "intel-rapl:0:1": ("dram", 0.1, None),
    "intel-rapl:1": ("package-0-die-1", 0.5, 67),
    "intel-rapl:1:0": ("dram", 0.1, None),
    "intel-rapl:2": ("package-1", 0.4, 262143),
    "intel-rapl:3": ("psys", 3.0, 262143),
    "intel-rapl-mmio:0": ("package-0", 0.5, 262143),
}


def write_zone(root, folder, name, joules, range_joules=None):
    zone = root / folder
    zone.mkdir(parents=True, exist_ok=True)
    (zone / "name").write_text(f"{name}\n")
    (zone / "energy_uj").write_text(f"{int(joules * 1e6)}\n")
    if range_joules:
        (zone / "max_energy_range_uj").write_text(f"{int(range_joules * 1e6)}\n")


def busy_seconds():
    times = psutil.cpu_times()
    return times.user + times.nice + times.system + times.irq + times.softirq


class FakeSensor:
    """The first package wraps every few seconds, for the first time almost at once."""

    def __init__(self, root, zones):
        self.root, self.zones, self.frozen = root, zones, False
        self.start, self.busy_start = time.monotonic(), busy_seconds()
        self.stop = threading.Event()
        for folder, (name, _, range_joules) in zones.items():
            write_zone(root, folder, name, 60, range_joules)
            if name == "package-0-die-1":
                (root / folder / "energy_uj").unlink()
                (root / folder / "energy_uj").symlink_to("../intel-rapl:0/energy_uj")
        self.thread = threading.Thread(target=self.run)

    def active_joules(self):
        return JOULES_PER_CPU_SECOND * (busy_seconds() - self.busy_start)

    def run(self):
        while not self.stop.wait(0.02):
            joules = IDLE_WATTS * (time.monotonic() - self.start) + self.active_joules()
            for folder, (name, share, range_joules) in self.zones.items():
                if not self.frozen and name != "package-0-die-1":
                    draft = self.root / folder / "draft"
                    draft.write_text(
                        f"{int((60 + joules * share) % (range_joules or 1e5) * 1e6)}\n"
                    )
                    draft.replace(draft.with_name("energy_uj"))

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.stop.set()
        self.thread.join()


def spin_code(cpu_seconds):
    return f"import time\nwhile time.process_time() < {cpu_seconds}: pass"


def spin(cpu_seconds):
    """A child that uses this much CPU time, however busy the machine is."""
    subprocess.run([sys.executable, "-S", "-c", spin_code(cpu_seconds)], check=True)
