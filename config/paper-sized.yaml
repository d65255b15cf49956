# Synthetic stand-ins in the shapes of Table I, to learn what the paper's experiment costs here:
#   snakemake --cores 8 --configfile config/paper-sized.yaml
# Their scores say nothing about the paper's data.
results: results/paper-sized

datasets: [synthetic_dense, synthetic_microsoft, synthetic_payload, synthetic_santander]
algorithms: [dnn, bayes, random_forest, glm, kmeans]
methods: [efos]

efos:
  iterations: 3 # the paper has 100
  reuse: false

catalogue:
  synthetic_dense: # two classes; their balance and the signs are unknown, so assumed
    synthetic: {rows: 175000, features: 30}
  synthetic_microsoft: # the nine malware families' sizes
    synthetic:
      rows: 10868
      features: 1804
      class_weights: [1541, 2478, 2942, 475, 42, 751, 398, 1228, 1013]
      values: counts
  synthetic_payload: # classes and signs are unknown, so assumed
    synthetic: {rows: 130529, features: 31}
  synthetic_santander:
    synthetic: {rows: 200000, features: 200, class_weights: [9, 1]}
