"""All that the Snakefile imports: cache keys, jobs, resources and status."""
