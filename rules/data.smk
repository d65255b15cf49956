import sys
from pathlib import Path

from efos.data.sources import local
from efos.data.sources.fetch import command_for
from efos.fingerprint import PACKAGE
from efos.resources import table_resources

DOWNLOADS = Path(CONFIG.downloads).expanduser()
# Downloading and tuning leave the prepared rows as they are.
READING_CODE = code(
    *(f"data/{p.name}" for p in PACKAGE.glob("data/*.py") if p.stem not in ("features", "rows")),
    *(f"data/sources/{name}.py" for name in ("local", "settings", "synthetic", "table")),
)


def entry_of(wildcards):
    return CONFIG.catalogue[wildcards.dataset]


def whole_entry(wildcards, output):
    """Snakemake neither stores nor prints a param that takes `output`: a URL may hold a token."""
    return entry_of(wildcards).model_dump(mode="json")


def command_without(wildcards, output):
    others = [name for name in CONFIG.datasets if name != wildcards.dataset]
    return command_for(others, sys.argv[1:])


def own_files(wildcards):
    return local.own_files(wildcards.dataset, entry_of(wildcards), DOWNLOADS)


def raw_input(wildcards):
    entry = entry_of(wildcards)
    if entry.synthetic:
        return rules.generate_dataset.output
    if entry.downloaded:
        return rules.fetch_dataset.output
    return [str(file) for file in own_files(wildcards)] if entry.path else []


def raw_version(wildcards):
    """Changes whenever other bytes would be read."""
    return [local.address_digest(entry_of(wildcards)), local.stamp(own_files(wildcards))]


def table_input(wildcards):
    return [] if entry_of(wildcards).in_place else rules.convert_dataset.output


localrules:
    fetch_dataset,


rule fetch_dataset:
    """Download on the submit host. The file is no output, so that Snakemake never removes it."""
    output:
        temp(touch(f"{RESULTS}/data/{{dataset}}/fetched")),
    log:
        f"{RESULTS}/logs/fetch/{{dataset}}.log",
    retries: 0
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
    resources:
        **table_resources(0),
    params:
        entry=whole_entry,
        downloads=lambda wildcards, output: str(DOWNLOADS),
        reading=lambda wildcards: entry_of(wildcards).reading.model_dump(mode="json"),
        raw=raw_version,
        seed=lambda wildcards: CONFIG.seed if entry_of(wildcards).synthetic else None,
        code=READING_CODE,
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
    resources:
        **table_resources(6, CONFIG.spark.memory_mb),
    params:
        entry=whole_entry,
        spark=lambda wildcards, output: CONFIG.spark.model_dump(mode="json"),
        about=lambda wildcards: entry_of(wildcards).model_dump(mode="json", exclude={"url", "path"}),
        raw=raw_version,
        split=CONFIG.split.model_dump(mode="json"),
        seed=CONFIG.seed,
        code=READING_CODE,
    script:
        "../workflow/scripts/prepare_dataset.py"
