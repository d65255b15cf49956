"""Readers of power logs, one file a tool. Each has `matches(text)` and `read(text)`."""
