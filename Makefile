PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check

demo: .venv/has-demo
	$(BIN)/tbscan screen --overwrite --heatmaps demo --report demo \
		"$$($(BIN)/python -c 'import data_store; print(data_store.__path__[0])')/data/RG1_UNCR.dcm"

test: .venv/has-dev
	$(BIN)/pytest -n 2

check: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
