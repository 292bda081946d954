PYTHON ?= python3
BIN := .venv/bin
APT = [ "$$(id -u)" = 0 ] && apt-get update && apt-get install -y --no-install-recommends

.PHONY: run setup test lint

run: setup
	$(BIN)/cmqr app $(ARGS)

setup: .venv/installed

# Two workers with a thread each; tests/conftest.py shares the tests out.
test: lint .venv/browsers
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

lint: .venv/installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m viz.pages.schema build/api.json
	npm run --silent lint

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "cmqr needs Python 3.15 or later; name one with make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@

# Only the checks of the scripts need Node.js.
node_modules/.package-lock.json: package-lock.json
	@command -v npm >/dev/null || { echo "The checks need Node.js 26 or later, with npm."; false; }
	npm ci --engine-strict --no-audit --no-fund

# The tests drive installed browsers. Without one: Debian's if we are root, else Playwright's Chromium.
.venv/browsers: .venv/installed-dev
	command -v "$${CMQR_CHROMIUM:-chromium}" || command -v chromium-browser || command -v google-chrome \
		|| { $(APT) chromium; } || $(BIN)/playwright install chromium
	command -v firefox-esr || command -v firefox || { $(APT) firefox-esr; } || echo "Install Firefox too: one test drives it."
	touch $@
