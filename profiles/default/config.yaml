# Cache keys in the artifacts' paths decide what is stale, so Snakemake's other triggers are off.
rerun-triggers: [mtime]
# An artifact appears by one rename and is then complete, whatever becomes of its job.
ignore-incomplete: true
keep-incomplete: true
# The workflow holds a lock of its own, which cannot outlive its process.
nolock: true
# Quick `run:` rules, such as publishing, need no process of their own.
force-use-threads: true
# One failed model does not stop the others.
keep-going: true
scheduler: greedy
quiet: [host, reason]
