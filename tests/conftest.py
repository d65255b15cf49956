import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark():
    from efos.spark.session import spark_session
    from efos.spark.settings import SparkSettings

    with spark_session(SparkSettings(cores=2, memory_mb=2048)) as session:
        yield session
