PYTHON ?= python3
# A version, which uv finds or downloads, or the path of an interpreter.
NEWEST_PYTHON ?= 3.15
BIN := .venv/bin
# Which tests run. `make test ONLY=` adds the other browser tests, and those on real weights.
ONLY ?= not slow

.PHONY: run test test-lowest test-newest lint bench

# Streamlit's flags go in ARGS: make run ARGS=--server.port=8600
run: .venv/.run
	$(BIN)/python -m playground_ui.launcher $(ARGS)

test: lint
	$(BIN)/python -m pytest -n auto --maxprocesses 4 -m '$(ONLY)' $(ARGS)

# The package's tests, without the interface's, in the environment .venv/$(1).
define test_package
	$(BIN)/uv pip install -q --python .venv/$(1) hypothesis nltk openpyxl pysubs2 pytest pytest-xdist reportlab
	CI= .venv/$(1)/bin/python -m pytest -n auto --maxprocesses 4 -m 'not slow' \
		--ignore tests/browser --ignore tests/ui --ignore tests/neural $(2) $(ARGS)
endef

# On the lowest version of each library that requirements.txt allows.
test-lowest: .venv/.dev
	$(BIN)/uv venv -q --allow-existing --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install -q --python .venv/lowest --resolution lowest-direct -r requirements.txt
	$(call test_package,lowest)

# On NEWEST_PYTHON and the newest libraries, with warnings as errors.
test-newest: .venv/.dev
	$(BIN)/uv venv -q --clear --python $(NEWEST_PYTHON) .venv/newest
	$(BIN)/uv pip install -q --python .venv/newest --upgrade -r requirements.txt
	$(call test_package,newest,-W error)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: .venv/.dev .venv/.bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: requirements.txt | $(BIN)/pip
	$(BIN)/pip install -r requirements.txt
	touch $@

.venv/.dev .venv/.bench .venv/.neural .venv/.korean: .venv/.%: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e '.[$*]'
	touch $@
