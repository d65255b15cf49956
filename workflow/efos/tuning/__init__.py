"""The evaluator, the journal, one tuning run and the pyspark.ml estimator."""
