# Used only with `--sdm conda`. Python packages come from Snakemake's own environment.
channels:
  - conda-forge
dependencies:
  - openjdk=25
