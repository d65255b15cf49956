"""Sources, reading tables, folds and features."""
