import subprocess
import sys

SHORT_JOB = """
from efos.spark.session import SparkSettings, require_java, spark_session
with spark_session(SparkSettings(), short=True) as spark:
    assert spark._jvm.System.getProperty("java.version") == require_java().version
    print(spark._jvm.dev.ludovic.netlib.blas.JavaBLAS.getInstance().getClass().getSimpleName())
"""


def test_a_short_job_uses_the_blas_that_needs_no_optimising_compiler():
    done = subprocess.run([sys.executable, "-c", SHORT_JOB], capture_output=True, text=True)
    assert done.stdout == "Java11BLAS\n", done.stderr
