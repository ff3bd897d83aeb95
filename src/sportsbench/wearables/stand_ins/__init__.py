"""Detect stand-ins: columns that derive from heart rate, time, subject or activity."""
