PYTHON ?= python3
OUT ?= out/quickstart
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install study test test-long lint

install: $(INSTALLED)

study: $(INSTALLED)
	$(BIN)/trajorg run quickstart --out $(OUT)

test: $(INSTALLED)
	$(BIN)/pytest

test-long: $(INSTALLED)
	$(BIN)/pytest -m long

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "trajorg needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
