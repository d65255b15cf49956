# snakemake --profile workflow/profiles/slurm        See docs/clusters.md.
executor: slurm
jobs: 50
local-cores: 2 # downloads run on the submit host
retries: 2 # each with more memory and time
keep-going: true
rerun-incomplete: true
latency-wait: 60
slurm-status-command: squeue # also works on a cluster with no accounting database
slurm-init-seconds-before-status-checks: 10
resources: # the submit host's size must not limit the jobs
  cpus: 1000000
  mem_mb: 1000000000

default-resources:
  # slurm_partition: my_partition
  # slurm_account: my_account
  # slurm_extra: "'--exclusive'"     # whole nodes, so that a power sensor sees one job
  # constraint: my_cpu_feature       # one CPU model, so that energies compare: sinfo -o %f
  mem_mb: 2500 * attempt # for the rules that do not size themselves
  runtime: 20 * attempt
