PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable

.PHONY: install demo test bench

install: .venv/.core

demo: .venv/.core
	$(BIN)/counterfoil compare sotu --out demo --methods seqgan --minutes 1.25 --seeds 1 --quick

bench: .venv/.bench
	$(BIN)/python benchmarks/run.py $(COUNTERFOIL_DATA)

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

.venv/.core: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: .venv/.core
	$(INSTALL) '.[$*]'
	touch $@
