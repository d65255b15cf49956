"""Spark for one or several runs. It starts only when one of them needs it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from efos.core.energy import Energy
from efos.core.errors import Untunable
from efos.energy.meter import Meter
from efos.spark.settings import SparkSettings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class LazySpark:
    """Set `short` before the first use of `spark`, if only a few small fits lie ahead."""

    def __init__(self, settings: SparkSettings, meter: Meter) -> None:
        self.settings, self._meter = settings, meter
        self.short = False
        self.start_cost = Energy()
        self._stack = ExitStack()
        self._spark: SparkSession | None = None
        self.is_warm = False
        """Whether this JVM has been warmed up for the algorithm."""
        self.cold_cost: Energy | None = None
        """What a run spends around its fit, if an earlier run paid that for this one."""
        self._started_with = settings, self.short
        self._is_passed_on = False

    def pass_on(self, settings: SparkSettings, meter: Meter) -> None:
        """Serve the next run. It gets the same JVM only if it would have started one like it."""
        self.settings, self._meter = settings, meter
        self.short, self._is_passed_on = False, True

    def _suits_this_run(self) -> bool:
        """A larger heap changes no result. The compiler may, since it decides on the BLAS."""
        settings, short = self._started_with
        heap_mb = min(settings.memory_mb or 0, self.settings.memory_mb or 0)
        within = settings.model_copy(update={"memory_mb": heap_mb or None})
        return (within, short) == (self.settings, self.short)

    @property
    def spark(self) -> "SparkSession":
        """Return the session, starting it if none runs."""
        if self._is_passed_on and not self._suits_this_run():
            self.stop()
        self._is_passed_on = False
        if self._spark is None:
            self._started_with = self.settings, self.short
            self.is_warm, before = False, self._meter.read()
            from efos.spark.session import spark_session

            self._spark = self._stack.enter_context(spark_session(self.settings, short=self.short))
            self._meter.follow(self._spark)
            self.start_cost = self._meter.read() - before
        return self._spark

    def leave_cluster(self) -> None:
        """Go on without the cluster, so that a model can be saved to the driver's own disk."""
        if self.settings.master:
            from efos.spark.session import become_local

            self._meter.read()  # executors take their figures with them
            become_local()

    @contextmanager
    def stopping_on_failure(self) -> Iterator[None]:
        """Stop Spark if the block fails, which also names the cause, such as `OutOfMemory`."""
        try:
            yield
        except Untunable:
            raise
        except BaseException:
            self._spark = None
            with self._stack.pop_all():
                raise

    def stop(self) -> None:
        self._spark = None
        self._stack.close()


class SharedSpark:
    """One Spark for the runs of one algorithm that a process does in turn."""

    def __init__(self) -> None:
        self._session: LazySpark | None = None

    @property
    def is_unused(self) -> bool:
        return self._session is None

    def session_for(self, settings: SparkSettings, meter: Meter) -> LazySpark:
        """Return the session, which the caller leaves running."""
        if self._session:
            self._session.pass_on(settings, meter)
        else:
            self._session = LazySpark(settings, meter)
        return self._session

    def stop(self) -> None:
        if self._session:
            self._session.stop()
