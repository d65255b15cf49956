"""What the meter itself costs, beside a JVM and other processes. The target is 1% of one core.

python benchmarks/meter_cost.py [--source NAME] [--seconds N] [--strangers N]
"""

import argparse
import subprocess
import time

import efos
from efos.spark.session import spark_session
from efos.spark.settings import SparkSettings

READS = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", default="auto")
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--strangers", type=int, default=500, help="sleeping processes, not ours")
    args = parser.parse_args()
    script = 'for i in $(seq "$0"); do sleep "$1" & done'
    subprocess.run(["sh", "-c", script, str(args.strangers), str(args.seconds + 15)], check=True)
    with spark_session(SparkSettings(cores=2)) as spark, efos.measure(source=args.source) as meter:
        meter.follow(spark)
        start = time.process_time()
        time.sleep(args.seconds)
        sampled = time.process_time()
        for _ in range(READS):
            meter.read()
        read_ms = 1000 * (time.process_time() - sampled) / READS
    percent = 100 * (sampled - start) / args.seconds
    print(
        f"{meter.read().source}: {percent:.2f}% of one core; a read takes {read_ms:.2f} ms of CPU"
    )


if __name__ == "__main__":
    main()
