"""Heart-rate regression from motion sensors: recordings, windows and cross-validation."""
