from functools import partial

from efos.algorithms import algorithm_names
from efos.resources import tuning_resources, tuning_threads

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
        conda:
            CONDA_ENV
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
