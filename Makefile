PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable
SERVED := $(addprefix demo-runs/,mle edit arae detector)

.PHONY: install demo serve test bench gpu browser

install: .venv/.core

demo: .venv/.core
	$(BIN)/counterfoil compare sotu --out demo --methods seqgan --minutes 1.25 --seeds 1 --quick

serve: .venv/.pretrained .venv/.web $(SERVED:=/summary.json)
	$(BIN)/counterfoil serve pretrained:sentiment $(SERVED)

demo-runs/%/summary.json: | .venv/.core
	$(BIN)/counterfoil train sotu --out $(@D) --method $* --minutes 1 --resume \
		--label-column $(if $(filter detector,$*),none,era)

bench: .venv/.bench
	$(BIN)/python benchmarks/run.py $(SECTIONS)

gpu: .venv/.dev .venv/.bench
	$(BIN)/python -c "import sys, torch; sys.exit(not torch.cuda.is_available() and 'No GPU was found')"
	$(BIN)/pytest tests/training/test_graphs.py -k "cuda or gpu"
	$(BIN)/python benchmarks/run.py peers

test:
	@$(MAKE) --no-print-directory --jobs 2 .venv/.dev browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

browser:
	@(command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| (apt-get update && apt-get install --yes --no-install-recommends chromium)) >/dev/null 2>&1 \
		|| echo "The tests of the pages need Chromium. On Debian: sudo apt-get install chromium"

.venv/.core: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/.dev .venv/.bench .venv/.pretrained .venv/.web: .venv/.%: .venv/.core
	$(INSTALL) '.[$*]'
	touch $@
