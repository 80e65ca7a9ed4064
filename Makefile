PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --compile-bytecode
PIN := $(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
BUNDLES := platform/barnraise/assets/.built

.PHONY: demo install test lint wheel-check cluster bench chaos soak pins

demo: install
	$(BIN)/barnraise up --demo $(ARGS)

install: $(BUNDLES)
	@$(BIN)/python -m compileall -q apps platform

# Three processes even on two cores, since many tests mostly wait for a server or a browser.
test: install .venv/.dev
	$(BIN)/python -m tests.browsers
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: install .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd frontend && ../$(BIN)/deno check --quiet --frozen . && ../$(BIN)/deno lint && ../$(BIN)/deno fmt --check
	$(BIN)/python -W ignore::RuntimeWarning manage.py makemigrations --check --dry-run

wheel-check: install .venv/.dev
	$(BIN)/pytest -m install tests/install $(ARGS)

cluster: install .venv/.dev
	$(BIN)/python -m tests.browsers
	$(BIN)/pytest -m cluster tests/cluster $(ARGS)

bench: install .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

chaos: install .venv/.dev
	$(BIN)/python -m tests.chaos $(ARGS)

soak: install .venv/.dev
	$(BIN)/python -m tests.chaos.soak $(ARGS)

# Run after changing the dependencies in pyproject.toml. ARGS=--upgrade moves to newer releases.
pins: $(UV)
	$(PIN) --output-file requirements.txt $(ARGS)
	$(PIN) --group dev --constraints requirements.txt --output-file requirements-dev.txt $(ARGS)

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'uv>=0.14,<0.15'

.venv/.installed: pyproject.toml requirements.txt | $(UV)
	$(INSTALL) --requirements requirements.txt --editable .
	@touch $@

.venv/.dev: requirements-dev.txt .venv/.installed
	$(INSTALL) --requirements requirements-dev.txt
	@touch $@

$(BUNDLES): .venv/.installed $(shell find frontend -name '*.ts' -o -name deno.json)
	$(BIN)/python frontend/build.py
	@touch $@
