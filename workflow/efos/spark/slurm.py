"""A standalone Spark cluster that lives inside this process's Slurm job."""

import queue
import re
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import javaproperties

from efos.core.children import stop_child
from efos.core.errors import EfosError
from efos.spark import jvm
from efos.spark.allocation import Allocation, current_allocation
from efos.spark.java import spark_version
from efos.spark.settings import SparkSettings
from efos.spark.site import read_site

NODE_SCRIPT = Path(__file__).with_name("node.sh")
START_SECONDS = 300
STOP_SECONDS = 30
PAGE_FILTER = "org.apache.spark.ui.JWSFilter"
CHATTER = re.compile(
    r" INFO (?!Master: )|Picked up |Using Spark's|incubator|NativeCode|SIGNAL TERM|add-opens"
)
DAEMON_OPTIONS = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
# The daemons must speak as the driver does, so they share these with it, also the site's.
PROTOCOL_KEYS = ("spark.authenticate.enableSasl", "spark.network.", "spark.ssl.")
DAEMON_KEYS = (
    *PROTOCOL_KEYS,
    "spark.authenticate",
    "spark.deploy.",
    "spark.master.",
    "spark.worker.",
)


@dataclass(frozen=True)
class Cluster:
    master: str
    conf: dict[str, str] = field(repr=False)
    """The driver's properties, the secret among them."""
    scratch: Path | None
    """A private folder on this node, which Slurm removes however the job ends."""


class _Step:
    """One daemon on each of some nodes. Its standard input is a lifeline: no driver, no daemon."""

    def __init__(self, name: str, command: Sequence[str], env: Mapping[str, str]) -> None:
        self.name = name
        self.lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self.process = subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,  # srun answers Ctrl-C with SIGKILL
        )
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            self.lines.put(line)
            if not CHATTER.search(line):
                print(f"{self.name} {line}", end="", file=sys.stderr, flush=True)
        self.lines.put(None)

    def expect(self, pattern: str) -> str:
        """Return the pattern's group, once a line of the daemons' output matches it."""
        deadline = time.monotonic() + START_SECONDS
        last: deque[str] = deque(maxlen=3)
        try:
            while line := self.lines.get(timeout=max(0, deadline - time.monotonic())):
                if found := re.search(pattern, line):
                    return found[1]
                last.append(line.strip())
            problem = "stopped"
        except queue.Empty:
            problem = f"was not ready after {START_SECONDS} s"
        raise EfosError(
            f"Spark's {self.name} {problem}; its last words: {' | '.join(last) or 'none'}. Check "
            "that the nodes see this Python environment and its Java, and can reach each other."
        )

    def stop(self) -> None:
        stop_child(self.process, STOP_SECONDS, signal.SIGTERM)
        self.reader.join(STOP_SECONDS)


def _start(
    role: str,
    arguments: Sequence[str],
    nodes: Sequence[str],
    allocation: Allocation,
    env: Mapping[str, str],
) -> _Step:
    command = [
        *("srun", f"--jobid={allocation.job}", f"--job-name=spark-{role}", "--overlap", "--whole"),
        *(f"--nodelist={','.join(nodes)}", f"--nodes={len(nodes)}", f"--ntasks={len(nodes)}"),
        *("--ntasks-per-node=1", "--cpu-bind=none", "--mpi=none", "--export=ALL", "--label"),
        # Losing one worker must not take the others with it.
        *("--kill-on-bad-exit=0", "--wait=0", f"--task-epilog={NODE_SCRIPT}", str(NODE_SCRIPT)),
        str(Path(env["SPARK_HOME"], "bin", "spark-class")),
        f"org.apache.spark.deploy.{role}.{role.title()}",
        *("--port", "0", "--webui-port", "0", *arguments),
    ]
    scratch_name = f"efos-{allocation.job}-{role}-{secrets.token_hex(4)}"
    return _Step(role, command, {**env, "EFOS_SCRATCH_NAME": scratch_name})


def _closed_pages() -> dict[str, str]:
    """Return properties that make the daemons' pages refuse everyone. They cannot be turned off."""
    if spark_version() < (4, 0):  # it has no such filter, but no request fits into one byte
        return {"spark.ui.requestHeaderSize": "1"}
    unshared_key = secrets.token_urlsafe(48)
    return {"spark.ui.filters": PAGE_FILTER, f"spark.{PAGE_FILTER}.param.secretKey": unshared_key}


def _daemon_env(
    allocation: Allocation, properties: Mapping[str, str], driver_env: Mapping[str, str]
) -> dict[str, str]:
    """Return the daemons' environment. It holds the secrets, since other users cannot read it."""
    # The site's addresses and SPARK_MASTER_OPTS describe its own cluster, not this one.
    inherited = ("SPARK_LOCAL_HOSTNAME", "SPARK_MASTER_", "SPARK_WORKER_", "SPARK_ENV_LOADED")
    env = {name: value for name, value in driver_env.items() if not name.startswith(inherited)}
    users = jvm.options_in(env.get(name, "") for name in jvm.EVERY_JVM_READS)
    return env | {
        "SPARK_DAEMON_MEMORY": "256m",
        "SPARK_DAEMON_JAVA_OPTS": " ".join(jvm.giving_way(DAEMON_OPTIONS, users)),
        "EFOS_PROPERTIES": javaproperties.dumps(properties, timestamp=False),
        "EFOS_ADDRESSES": " ".join(map("=".join, allocation.addresses.items())),
    }


@contextmanager
def slurm_cluster(settings: SparkSettings, environment: Mapping[str, str]) -> Iterator[Cluster]:
    """Yield a master with a worker for one executor on each node, and remove them afterwards."""
    site = read_site()
    allocation = current_allocation(settings.nodes)
    nodes = list(allocation.addresses)
    cores = settings.cores or allocation.cpus_per_node
    heap = str(settings.conf.get("spark.executor.memory", f"{settings.memory_mb or 1024}m"))
    login = {"spark.authenticate": "true", "spark.authenticate.secret": secrets.token_hex(32)}
    properties = {
        **login,
        "spark.master.rest.enabled": "false",
        **_closed_pages(),
        **{key: value for key, value in site.properties.items() if key.startswith(PROTOCOL_KEYS)},
        **{k: value for k, value in settings.properties().items() if k.startswith(DAEMON_KEYS)},
    }
    env = _daemon_env(allocation, properties, {**site.environment, **environment})

    with ExitStack() as steps:
        host = allocation.addresses[nodes[0]]
        master = _start("master", ["--host", host], nodes[:1], allocation, env)
        steps.callback(master.stop)
        scratch = Path(master.expect(r"Scratch: (.+)"))
        url = master.expect(r"Starting Spark master at (spark://\S+)")

        offer = ["--cores", str(cores), "--memory", heap, url]
        workers = _start("worker", offer, nodes, allocation, env)
        steps.callback(workers.stop)
        for _ in nodes:
            workers.expect(r"(Successfully registered) with master")

        conf = login | {
            "spark.driver.host": allocation.own_address,
            "spark.driver.bindAddress": allocation.own_address,
            "spark.executor.memory": heap,
            "spark.executor.cores": str(cores),
            "spark.cores.max": str(cores * len(nodes)),
            "spark.dynamicAllocation.enabled": "false",
            "spark.shuffle.service.enabled": "false",
            # Data that is cached before every executor is up would stay on the first ones.
            "spark.scheduler.minRegisteredResourcesRatio": "1.0",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": f"{START_SECONDS}s",
        }
        yield Cluster(url, conf, scratch if scratch.is_dir() else None)
