from functools import partial

from efos.algorithms import algorithm_names
from efos.fingerprint import tuning_code
from efos.resources import tuning_resources, tuning_threads


METERING = CONFIG.energy.for_metering()
if CONFIG.energy.trace and CONFIG.energy.trace.expanduser().is_file():
    # Here and not in the efos jobs, so that every method's joules rest on the same line.
    from efos.energy.trace import calibrated_by

    METERING = calibrated_by(METERING, CONFIG.energy.trace.expanduser())


def run_options(algorithm, wildcards):
    options = CONFIG.run_options(algorithm, wildcards.run)
    return options.model_dump(mode="json")


def run_code(algorithm, wildcards):
    return tuning_code(algorithm, wildcards.run.partition("/")[0])


def run_trace(wildcards):
    return TRACE if wildcards.run.partition("/")[0] == "efos" else []


def spark_settings(wildcards, output):
    """Snakemake neither stores nor prints a param that takes `output`: these may hold secrets."""
    return CONFIG.spark.model_dump(mode="json")


for algorithm in algorithm_names():
    folder = f"{RESULTS}/tuning/{{dataset}}/{algorithm}/{{run}}"

    rule:
        """One search, with a JVM of its own. Its journal is no output, so it survives a kill."""
        name:
            f"tune_{algorithm}"
        input:
            prepared=rules.prepare_dataset.output.prepared,
            trace=run_trace,
        output:
            result=f"{folder}/result.json",
            trials=f"{folder}/trials.parquet",
            model=directory(f"{folder}/model"),
        log:
            f"{RESULTS}/logs/tune/{{dataset}}/{algorithm}/{{run}}.log",
        wildcard_constraints:
            run=r"\w+(/seed-\d+)?",
        threads: tuning_threads(CONFIG.spark, workflow)
        resources:
            **tuning_resources(CONFIG.spark, max(CONFIG.efos.iterations, CONFIG.random.trials)),
            cpus=lambda wildcards, threads: threads,
        params:
            options=partial(run_options, algorithm),
            code=partial(run_code, algorithm),
            energy=METERING.model_dump(mode="json"),
            spark=spark_settings,
            spark_digest=CONFIG.spark.digest(),
        script:
            "../workflow/scripts/tune_algorithm.py"
