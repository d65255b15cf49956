# The paper's experiment: snakemake --cores 8 --configfile config/paper.yaml
# It downloads Table I's data sets; `dense` needs a Kaggle login. See docs/data-sources.md.
results: results/paper

datasets: [dense, microsoft, payload, santander]
algorithms: [dnn, bayes, random_forest, glm, kmeans]
methods: [efos]

efos:
  iterations: 100
  reuse: false # Table III measures a retraining on every iteration

published: true # also train Table II's settings, and show their score beside ours

# `shape` is Table I's rows and features. Where `file` or `label` is absent we do not know it:
# the run takes the only candidate, or stops and lists them.
catalogue:
  dense:
    kaggle_competition: dense-network
    file: train.csv
    shape: [175000, 30]
    paper: true
  microsoft:
    kaggle_dataset: muhammad4hmed/malwaremicrosoftbig
    file: LargeTrain.csv
    label: Class
    shape: [10868, 1804]
    paper: true
  payload:
    zenodo: 5731597
    shape: [130529, 31]
    paper: true
  santander:
    kaggle_dataset: lakshmi25npathi/santander-customer-transaction-prediction-dataset
    file: train.csv
    label: target
    drop: [ID_code]
    shape: [200000, 200] # Table I prints 140 features; the file has 200
    paper: true
