"""Errors, atomic writes, hashing and progress."""
