PYTHON ?= python3
BIN := .venv/bin

.PHONY: run setup test lint

run: setup
	$(BIN)/cmqr app $(ARGS)

setup: .venv/installed

test: lint .venv/browser
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cmqr needs Python 3.11 or later; name one with make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@

# The tests drive an installed Chromium. Without one: Debian's if we are root, else Playwright's.
.venv/browser: .venv/installed-dev
	command -v "$${CMQR_CHROMIUM:-chromium}" || command -v chromium-browser || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update && apt-get install -y chromium; } \
		|| $(BIN)/playwright install chromium
	touch $@
