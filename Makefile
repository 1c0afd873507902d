PYTHON ?= python3
OUT ?= out/quickstart
BIN := .venv/bin
INSTALLED := .venv/installed
REQUIREMENTS := requirements-training.txt $(wildcard analysis/requirements*.txt)

.PHONY: install study test test-long lint check-wheel benchmark benchmark-peers

install: $(INSTALLED)

study: $(INSTALLED)
	$(BIN)/trajorg run quickstart --out $(OUT)

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-long: $(INSTALLED)
	$(BIN)/pytest -m long

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-wheel: $(INSTALLED)
	.ci/check-wheel

benchmark: $(INSTALLED)
	$(PYTHON) -m venv .venv/rejax
	.venv/rejax/bin/pip install --quiet rejax==0.1.3 gymnax==0.0.9 jax==0.10.2
	$(BIN)/python benchmarks/headline.py .venv/rejax/bin/python

benchmark-peers: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[peers]'
	$(BIN)/python benchmarks/speed.py

$(INSTALLED): pyproject.toml constraints.txt $(REQUIREMENTS)
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "trajorg needs Python 3.11 to 3.14: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	scripts/install-cpu-torch $(BIN)/python
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
