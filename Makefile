PYTHON ?= python$(shell cat .python-version)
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
	.venv/rejax/bin/pip install --quiet rejax==0.1.3 gymnax==1.1.0 jax==0.11.2
	$(BIN)/python benchmarks/headline.py .venv/rejax/bin/python

benchmark-peers: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[peers]'
	$(BIN)/python benchmarks/speed.py

# Compiling all the packages takes minutes, so Python compiles what it imports. But where it may
# not keep the bytecode, every command would do that anew.
COMPILE := $(if $(PYTHONDONTWRITEBYTECODE),--compile,--no-compile)

$(INSTALLED): .python-version pyproject.toml constraints.txt $(REQUIREMENTS)
	$(PYTHON) -m venv .venv
	scripts/install-cpu-torch $(BIN)/python
	$(BIN)/pip install $(COMPILE) --constraint constraints.txt --editable '.[dev]'
	touch $@
