PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint tasks

demo: .venv/installed-hf
	@echo "Asking SmolVLM-256M questions such as 'Is the shape red?' about 48 drawings, in five languages."
	@echo "The instruction to answer yes or no stays in English. To be quick, each image is one tile, not 17."
	MVLM_BENCHMARKS=examples/colours.yml $(BIN)/mvlm run HuggingFaceTB/SmolVLM-256M-Instruct --tasks colours \
		--data sample --prompt english --model-args do_image_splitting=false --out runs/demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

tasks: .venv/installed-dev
	rm -rf tasks
	$(BIN)/python -m lmeval_mvlm.harness.task_files tasks

.venv/installed-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
