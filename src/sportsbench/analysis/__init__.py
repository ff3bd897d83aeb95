"""Metrics and significance tests. All of them read prediction files, never a model."""
