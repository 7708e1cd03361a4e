PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo serve docs test format

demo: .venv/.installed
	$(BIN)/phenotax demo

serve: .venv/.installed-web
	$(BIN)/phenotax serve

docs: .venv/.installed-docs
	$(BIN)/mkdocs build

test: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

format: .venv/.installed-dev
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-web .venv/.installed-docs .venv/.installed-dev: .venv/.installed-%: .venv/.installed
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
