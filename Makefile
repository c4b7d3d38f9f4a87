PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
VIEW := build/view/personajudge
MAPPED := cache examples judge reconstruction rubrics

.PHONY: demo test test-quick lint view wheel-check install constraints clean

demo: install
	$(BIN)/personajudge demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-quick: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not (models or cluster or browser or slow)"

lint: install view
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd build/view && $(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy personajudge
	cd build/view && $(BIN)/lint-imports ../../pyproject.toml --no-cache

# Static tools do not follow setuptools' package-dir mapping, so lay the package out as installed.
view:
	@rm -rf $(VIEW) && mkdir -p $(VIEW)
	@for entry in personajudge/* $(MAPPED); do \
		case $$entry in *__pycache__) ;; *) ln -s ../../../$$entry $(VIEW)/ ;; esac; \
	done

wheel-check: install
	PYTHON=$(BIN)/python MAPPED="$(MAPPED)" bash .ci/check-wheel

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

# Moves every pin to the newest release. Run .ci/run before committing the result.
constraints:
	$(PYTHON) -m venv --clear build/newest
	build/newest/bin/python -m pip install --quiet --editable '.[dev]'
	build/newest/bin/python -m pip freeze --exclude-editable > constraints.txt

clean:
	rm -rf build dist $(VENV) *.egg-info
