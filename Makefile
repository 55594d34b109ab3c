PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
unexport PYTHONDONTWRITEBYTECODE  # or each of the tests' many processes compiles it all again
CONSTRAINTS := --constraints constraints.txt --build-constraints constraints.txt
INSTALL := "$(BIN)/uv" pip install -q --python "$(BIN)/python" $(CONSTRAINTS)

.PHONY: help install constraints run test lab lab-master lint refresh test-slow test-cifar10 test-browser test-install bench

help:  ## list these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile | expand -t 14

install: $(VENV)/.ready  ## set up .venv with the course and its development tools

run: $(VENV)/.ready  ## run every lesson, and save them as HTML in build/
	cs231n run

test: $(VENV)/.ready  ## the tests, and the notebooks under nbval
	OPENBLAS_NUM_THREADS=1 pytest -n auto --dist loadfile

lab: $(VENV)/.runtime  ## take the course: open a handout of your own, in my-work/
	cs231n lab

lab-master: $(VENV)/.ready  ## open the master's notebooks, answers included
	jupyter lab . --allow-root --LabApp.default_url=/lab/tree/notebooks

lint: $(VENV)/.ready  ## ruff, mypy and the import layers
	ruff check .
	ruff format --check .
	mypy
	lint-imports

refresh: $(VENV)/.ready  ## update the answer key and the notebooks' stored outputs
	cs231n refresh

test-slow: $(VENV)/.ready  ## the tests that take seconds each
	OPENBLAS_NUM_THREADS=1 pytest tests -m slow -n auto

test-cifar10: $(VENV)/.ready  ## reproduce the published figures, if CIFAR-10 is on disk
	OPENBLAS_NUM_THREADS=1 pytest tests -m cifar10 -n 2

test-browser: $(VENV)/.ready  ## drive Chromium and Firefox, which must be on the PATH
	pytest tests -m browser

test-install: $(VENV)/.ready  ## install from a wheel and from git, outside the checkout
	pytest tests -m install

bench: $(VENV)/.uv  ## time everything against its peers, in an environment of its own; needs CIFAR-10
	uv venv -q --allow-existing --python "$(BIN)/python" build/bench
	uv pip install -q --python build/bench $(CONSTRAINTS) --compile-bytecode -e ".[bench]"
	PATH="$(CURDIR)/build/bench/bin:$$PATH" python -m benchmarks $(ONLY)

# For every platform, from the oldest Python that a handout supports.
constraints: $(VENV)/.uv  ## pin the latest version of every dependency in constraints.txt
	uv pip compile -q pyproject.toml constraints.in --extra dev --universal --python-version 3.13 \
	  --upgrade --no-header --no-annotate -o constraints.txt

# Running cs231n/__init__.py checks the interpreter's version.
$(VENV)/.uv: constraints.txt
	@$(PYTHON) cs231n/__init__.py
	$(PYTHON) -m venv $(VENV)
	@"$(BIN)/python" cs231n/__init__.py
	"$(BIN)/python" -m pip install -q --disable-pip-version-check -c constraints.txt uv
	touch $@

$(VENV)/.runtime: $(VENV)/.uv pyproject.toml requirements.txt
	$(INSTALL) -e .
	touch $@

# Sandboxed student code cannot cache bytecode, so it is compiled here.
$(VENV)/.ready: $(VENV)/.uv pyproject.toml requirements.txt
	$(INSTALL) --compile-bytecode -e ".[dev]"
	touch $@ $(VENV)/.runtime
