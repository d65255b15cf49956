# The default experiment. A file given with --configfile is merged over this one:
# mappings merge, and lists are replaced. Every key is here; see also docs/configuration.md.

# What to run: every method tunes every algorithm on every data set.
datasets: [shuttle, digits] # all four: [shuttle, digits, segment, breast_cancer]
algorithms: [dnn, bayes, random_forest, glm, kmeans] # also: gbt, decision_tree, svm, als
methods: [efos, frontier] # also: random

# Each entry has one source; docs/data-sources.md lists them. Your own data is one line:
#   mine: {path: data.csv, label: y}
catalogue:
  shuttle: # 49,097 rows, 9 features, 2 classes
    package: river/datasets/shuttle.csv.gz
    label: anomaly
  segment: # 2,310 rows, 18 features, 7 classes
    package: river/datasets/segment.csv.zip
    label: category
  digits: # 1,797 rows, 64 features, 10 classes
    package: sklearn/datasets/data/digits.csv.gz
    header: false
    label: 65
  breast_cancer: # 569 rows, 30 features, 2 classes
    package: sklearn/datasets/data/breast_cancer.csv
    header: false # its first line is a title
    label: 31

results: results
downloads: resources/downloads
seed: 0 # decides the split, the search and MLlib's draws
repeats: 1 # seeds to tune with, on the same split; the tables give their mean and spread

split:
  test_share: 0.2
  folds: 3 # of the other rows
  # keep_equal_rows: true # rows with equal features stay on one side of every split

# For classes: accuracy, balanced_accuracy, macro_f1, weighted_f1, roc_auc or pr_auc; or
# recall, precision or f1.
# For numbers and ratings: rmse, mae or r2.
metric: null # the first that suits each data set
# positive: fraud # the class of recall, precision and f1; by default the rarer of two
# min_precision: 0.8 # find the best recall that keeps this precision

space: paper # or practical, which is wider
# Replace a parameter's values, or add any MLlib parameter, in snake case:
# spaces:
#   bayes:
#     smoothing: [0.5, 1, 2]
#   glm:
#     max_iter: {low: 10, high: 200, step: 10}
#     reg_param: {low: 0.0001, high: 1, factor: 10}

# Algorithm 1 of the paper.
efos:
  iterations: 10 # T; the paper has 100
  # With true, an earlier fit answers where a fresh one would be the same. That changes the cost,
  # never the settings, but Table III measures a retraining on every iteration.
  reuse: false
  target: 0.7 # the score to reach first; for an error, the first score is the target
  threshold_quantile: 0.5 # e_t, as a quantile of the trace
  # threshold_watts: 20 # e_t in watts, in place of the quantile
  # start: {glm: {max_iter: 20}} # h1; by default the middle of each range
published: false # also train and test the settings of the paper's Table II

# For frontier and random.
pick: one_se # the cheapest within one standard error of the best; or best; or a score such as 0.9
# refit: false # train the choice on the first fold's rows, not on all non-test rows
# current: {random_forest: {max_depth: 12}} # in use today, to compare with; else MLlib's defaults
# The search stops before a fit that would pass these. The first and the final fit always run.
budget:
  joules: null
  seconds: null
random:
  trials: 20
twin_memory_mb: 2048 # for the rows that frontier searches on; past it, a sample

energy: # docs/energy.md has the further keys
  source: auto # or rapl, cray, hwmon, powerstat, slurm or estimate
  trace: null # your own power log, in place of a capture
  pue: null # with it, results also give the facility's kWh

spark:
  master: null # an existing cluster, such as spark://host:7077
  nodes: 1 # above 1, each job starts Spark inside its Slurm allocation
  conf: {} # any Spark properties
  # cores: 4 # task threads of one job; by default the data's partitions, up to the CPUs
  # memory_mb: 4096 # the heap; by default sized for the rows and the model

# After each search, tune Spark itself and write spark-defaults.conf: `true`, or a mapping.
# tune_engine:
#   repeats: 3 # pairs of trainings that compare the winner with the baseline
#   max_slowdown: 1.2 # a training may take 20% longer
#   properties: # your own to try
#     spark.memory.fraction: [0.4, 0.8]
