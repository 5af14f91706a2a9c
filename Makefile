PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n 2 --dist loadfile

.PHONY: demo test test-all test-floors test-gpu lint docs devices graphs

demo: .venv/.base
	$(BIN)/zoo demo --overwrite

test: lint
	$(PYTEST)

# Adds the large converters, vendors' tools, the C examples, the browser page and whole-package installs.
test-all: .venv/.dev-all lint
	ZOO_CACHE=.venv/cache $(BIN)/python -c "from zoo.export.web import runtime_archive; runtime_archive()"
	ln -sfn cache/web .venv/mirror
	$(PYTEST) -m ""

# The tests with every requirement at its oldest declared release, in an environment of their own.
test-floors:
	$(PYTHON) -m venv .venv-floors
	$(PYTHON) .ci/floors.py > .venv-floors/floors.txt
	.venv-floors/bin/pip install -q -c .venv-floors/floors.txt -e '.[dev]'
	.venv-floors/bin/pytest -n 2 --dist loadfile

# Parity, then timings beside eager float32. It needs an NVIDIA GPU.
test-gpu: .venv/.dev
	ZOO_TEST_GPU=1 $(BIN)/pytest tests/test_gpu.py
	$(BIN)/zoo bench dmphn_1_2_4 svc_egb --device cuda --precision fp32 --precision fp16

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Each edge model in each vendor's tool, and the table in docs/devices.md, which says what it needs.
devices: .venv/.dev-all
	$(BIN)/python export/targets.py
	$(BIN)/python -m zoo.manual

# The cores that come with the package.
graphs: .venv/.dev
	$(BIN)/python -m zoo.export.bundle

docs: .venv/.dev
	$(BIN)/python -m zoo.manual

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev .venv/.dev-all: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[$*]'
	touch $@
