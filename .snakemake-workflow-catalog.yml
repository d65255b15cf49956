usage:
  mandatory-flags:
    desc: Install the efos package beside Snakemake first (pip install . in a clone).
    flags: ""
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
