import sys
from itertools import product
from pathlib import Path

from efos.data.sources import local
from efos.data.sources.fetch import command_for
from efos.runs.options import tuning_code

CONDA_ENV = "../workflow/envs/java.yaml"
DOWNLOADS = Path(CONFIG.downloads).expanduser()
METERING = CONFIG.energy.for_metering()
if CONFIG.energy.trace and CONFIG.energy.trace.expanduser().is_file():
    # Here and not in the efos jobs, so that every method's joules rest on the same line.
    from efos.energy.trace import calibrated_by

    METERING = calibrated_by(METERING, CONFIG.energy.trace.expanduser())
RUN_ORDER = {
    run: position
    for position, run in enumerate(product(CONFIG.algorithms, CONFIG.datasets, CONFIG.runs()))
}
BEFORE_TUNING = len(RUN_ORDER) + 1  # a priority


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


def run_options(algorithm, wildcards):
    options = CONFIG.run_options(algorithm, wildcards.run)
    return options.model_dump(mode="json")


def run_code(algorithm, wildcards):
    return tuning_code(algorithm, Path(wildcards.run).parts[0])


def run_priority(algorithm, wildcards):
    """One algorithm after another, so that its next job starts before its worker stops."""
    return len(RUN_ORDER) - RUN_ORDER.get((algorithm, wildcards.dataset, wildcards.run), 0)


def run_trace(wildcards):
    return TRACE if Path(wildcards.run).parts[0] == "efos" else []


def spark_settings(wildcards, output):
    """Snakemake neither stores nor prints a param that takes `output`: these may hold secrets."""
    return CONFIG.spark.model_dump(mode="json")
