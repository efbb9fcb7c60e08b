PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-lowest lint translations requirements

demo: $(VENV)/.requirements
	@exec $(BIN)/python manage.py demo $(if $(DATA),--data "$(DATA)")

test: lint
	$(BIN)/python -m tests.support.services $(BIN)/pytest -q -n 2 --dist loadgroup
	@echo "Records and sync once more, on SQLite:"
	TEST_DATABASE_URL= $(BIN)/pytest -q -n 2 tests/records -m "not stack and not browser and not postgresql"

# Needs uv. The tests on the lowest version of each dependency that pyproject.toml allows.
test-lowest:
	uv venv --quiet --clear .venv-lowest
	uv pip install --quiet --python .venv-lowest --resolution lowest-direct -r pyproject.toml
	uv pip install --quiet --python .venv-lowest -r pyproject.toml --extra dev
	.venv-lowest/bin/python -m tests.support.services .venv-lowest/bin/pytest -q -n 2 --dist loadgroup $(TESTS)

lint: $(VENV)/.requirements-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint --check --quiet templates
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

# Needs gettext. The compiled catalogue is committed, so that an installation does not.
translations: $(VENV)/.requirements
	$(BIN)/python manage.py makemessages --all --no-location --no-obsolete --no-wrap --ignore "$(VENV)" --ignore tests
	$(BIN)/python manage.py compilemessages --ignore "$(VENV)"

$(VENV)/.%: %.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r $<
	touch $@

# Needs uv.
COMPILE = uv pip compile --quiet pyproject.toml --universal --python-version 3.11 --custom-compile-command "make requirements"
requirements:
	$(COMPILE) -o requirements.txt
	$(COMPILE) --extra dev -c requirements.txt -o requirements-dev.txt
