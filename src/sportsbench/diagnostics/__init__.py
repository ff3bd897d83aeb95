"""Measurements that need a trained network or the source files."""
