from efos.pipeline.fingerprints import reading_code
from efos.pipeline.resources import table_resources


localrules:
    fetch_dataset,


rule fetch_dataset:
    """Download on the submit host. The file is no output, so that Snakemake never removes it."""
    output:
        temp(touch(f"{RESULTS}/data/{{dataset}}/fetched")),
    log:
        f"{RESULTS}/logs/fetch/{{dataset}}.log",
    priority: BEFORE_TUNING
    retries: 0
    conda:
        CONDA_ENV
    params:
        entry=whole_entry,
        downloads=lambda wildcards, output: str(DOWNLOADS),
        without=command_without,
    script:
        "../workflow/scripts/fetch_dataset.py"


rule generate_dataset:
    """Write a synthetic table as CSV, so that it takes the same way as a real one."""
    output:
        csv=temp(f"{RESULTS}/data/{{dataset}}/synthetic.csv"),
    log:
        f"{RESULTS}/logs/generate/{{dataset}}.log",
    priority: BEFORE_TUNING
    conda:
        CONDA_ENV
    resources:
        **table_resources(0),
    params:
        synthetic=lambda wildcards: entry_of(wildcards).synthetic.model_dump(mode="json"),
        seed=CONFIG.seed,
    script:
        "../workflow/scripts/generate_dataset.py"


rule convert_dataset:
    """Parse a raw table once; every later step reads Parquet."""
    input:
        raw=raw_input,
    output:
        table=f"{RESULTS}/data/{{dataset}}/table.parquet",
    log:
        f"{RESULTS}/logs/convert/{{dataset}}.log",
    priority: BEFORE_TUNING
    conda:
        CONDA_ENV
    resources:
        **table_resources(0),
    params:
        entry=whole_entry,
        downloads=lambda wildcards, output: str(DOWNLOADS),
        reading=lambda wildcards: entry_of(wildcards).reading.model_dump(mode="json"),
        raw=raw_version,
        seed=lambda wildcards: CONFIG.seed if entry_of(wildcards).synthetic else None,
        code=reading_code(),
    script:
        "../workflow/scripts/convert_dataset.py"


rule prepare_dataset:
    """Choose the features, the test rows and the folds."""
    input:
        table=table_input,
    output:
        prepared=directory(f"{RESULTS}/data/{{dataset}}/prepared"),
    log:
        f"{RESULTS}/logs/prepare/{{dataset}}.log",
    priority: BEFORE_TUNING
    conda:
        CONDA_ENV
    resources:
        **table_resources(6, CONFIG.spark.memory_mb),
    params:
        entry=whole_entry,
        spark=lambda wildcards, output: CONFIG.spark.model_dump(mode="json"),
        about=lambda wildcards: entry_of(wildcards).model_dump(mode="json", exclude={"url", "path"}),
        raw=raw_version,
        split=CONFIG.split.model_dump(mode="json"),
        seed=CONFIG.seed,
        code=reading_code(),
    script:
        "../workflow/scripts/prepare_dataset.py"
