from functools import partial

from efos.algorithms import algorithm_names
from efos.pipeline.resources import MAX_THREADS, cpus, tuning_resources, tuning_threads
from efos.pipeline.resources import worker_turns
from efos.pipeline.workers import turn_of

SIZED = CONFIG.spark
MOST_FITS = max(CONFIG.efos.iterations, CONFIG.random.trials)
if CONFIG.tune_engine:
    MOST_FITS += CONFIG.tune_engine.expected_fits()
    if not (SIZED.cores or SIZED.master):
        # Its baseline is local[*], and a job beside it would disturb the measurements.
        on_cluster = workflow.non_local_exec or workflow.remote_exec
        SIZED = SIZED.model_copy(update={"cores": MAX_THREADS if on_cluster else cpus()})

# A limit on jobs means a cluster, and the search of Spark's settings needs cold starts.
SHARES_SPARK = not (
    workflow.nodes or workflow.remote_exec or SIZED.master or SIZED.nodes > 1 or CONFIG.tune_engine
)

for algorithm in algorithm_names():
    turns = {turn_of(algorithm): worker_turns(MOST_FITS)} if SHARES_SPARK else {}
    for name in turns:
        workflow.register_resource(name, 1)
    folder = f"{RESULTS}/tuning/{{dataset}}/{algorithm}/{{run}}"

    rule:
        """One search. Its journal is no output, so it survives a kill."""
        name:
            f"tune_{algorithm}"
        input:
            prepared=rules.prepare_dataset.output.prepared,
            trace=run_trace,
        output:
            result=f"{folder}/result.json",
            trials=f"{folder}/trials.parquet",
            model=directory(f"{folder}/model"),
            conf=[f"{folder}/spark-defaults.conf"] if CONFIG.tune_engine else [],
        log:
            f"{RESULTS}/logs/tune/{{dataset}}/{algorithm}/{{run}}.log",
        wildcard_constraints:
            run=r"\w+(/seed-\d+)?",
        priority: partial(run_priority, algorithm)
        conda:
            CONDA_ENV
        threads: tuning_threads(SIZED, workflow)
        resources:
            **tuning_resources(CONFIG.spark, MOST_FITS, partial(CONFIG.run_options, algorithm)),
            **turns,
            cpus=lambda wildcards, threads: threads,
        params:
            options=partial(run_options, algorithm),
            code=partial(run_code, algorithm),
            energy=METERING.model_dump(mode="json"),
            spark=spark_settings,
            spark_digest=CONFIG.spark.digest(),
        script:
            "../workflow/scripts/tune_algorithm.py"
