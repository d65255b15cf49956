keep-going: true # a job that fails does not stop the others
rerun-incomplete: true # after a kill, the same command resumes
