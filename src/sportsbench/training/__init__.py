"""The training loop, its data pipeline, and the files of a run."""
