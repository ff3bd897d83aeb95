# The studies to run, by their names under studies/.
# For one invocation: snakemake --cores 8 --config study=cica data=PATH
studies: [demo]

# The folder under profiles/ that `dvc repro` gives to Snakemake: default or slurm.
profile: default

# Overrides for every study, such as {training: {epochs: 2}}.
set: {}
