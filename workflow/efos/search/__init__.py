"""Spaces and search methods. Plain Python: nothing here imports PySpark."""
