"""Starting and stopping Spark."""
