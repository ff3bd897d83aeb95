# The interpreter of .venv. uv finds it, or downloads it if the machine has none.
PYTHON ?= $(file < .python-version)
UV := $(or $(shell command -v uv),.uv/bin/uv)
BIN := .venv/bin
INSTALLED := .venv/.installed
# uv leaves compilation to the first import; without its cache every job would compile torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: report test test-slow setup lint bench pins

report: setup
	$(BIN)/snakemake --cores all

test: setup
	$(BIN)/pytest

test-slow: setup
	$(BIN)/pytest -m slow

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt .python-version | $(UV)
	$(UV) venv --clear --python $(PYTHON) .venv
	$(UV) pip install --python .venv --constraint constraints.txt --editable '.[dev]'
	touch $@

# From /, where .python-version cannot make pyenv ask for an interpreter that it lacks.
.uv/bin/uv:
	cd / && python3 -m venv "$(CURDIR)/.uv"
	.uv/bin/pip install --quiet uv

pins: | $(UV)
	$(UV) pip compile --quiet --upgrade --extra dev --python-version $(PYTHON) --no-header \
		--no-annotate --output-file constraints.txt pyproject.toml

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports --no-logo

bench: setup
	$(BIN)/python benchmarks/training.py $(ARGS)
