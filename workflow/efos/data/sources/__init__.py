"""Where a data set of the catalogue comes from."""
