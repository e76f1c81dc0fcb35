PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Work is spread over processes, and threads inside each would only compete.
export OMP_NUM_THREADS ?= 1
export OPENBLAS_NUM_THREADS ?= 1

.PHONY: report audit test theorems lint

report: $(VENV)/installed
	$(BIN)/lemmacheck check --out reports

audit: $(VENV)/installed
	$(BIN)/lemmacheck audit --out reports/audit

test: $(VENV)/installed
	$(BIN)/pytest -n auto tests examples

theorems: $(VENV)/installed
	$(BIN)/pytest -n auto theorems

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
