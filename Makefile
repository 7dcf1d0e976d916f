PYTHON ?= python3
BIN := .venv/bin

.PHONY: bitstream test test-slow lint

bitstream: .venv/installed
	$(BIN)/python build.py --board ulx3s

test: .venv/installed-test
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

test-slow: .venv/installed-test
	$(BIN)/pytest -m slow

# mypy and import-linter cannot follow pyproject.toml's package-dir, so they get a tree of links.
lint: .venv/installed-test .venv/stubs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf out/lint && mkdir -p out/lint/gspped
	cd out/lint/gspped && ln -s $(addprefix ../../../,api/__init__.py model hdl boards sim host) .
	PYTHONPATH=out/lint $(BIN)/lint-imports --no-cache --no-logo
	PYTHONPATH=.venv/stubs $(BIN)/mypy
	PYTHONPATH=.venv/stubs $(BIN)/mypy build.py

# For mypy alone. NumPy 2.6 has 63 overloads of indexing, which cost it minutes for one file.
.venv/stubs: | $(BIN)/python
	$(BIN)/pip install --quiet --target $@ 'numpy==2.5.*'

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

# cocotbext-dvi asks for the other build of OpenCV, which would overwrite the headless one.
.venv/installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test]'
	$(BIN)/pip install --quiet --no-deps cocotbext-dvi==0.5.0
	touch $@ .venv/installed
