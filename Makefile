PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint tasks

demo: .venv/installed-hf
	@echo "Evaluating SmolVLM-256M on the built-in sample. To be quick, each image is one 512-pixel tile"
	@echo "instead of up to 17, and replies stop at 32 tokens instead of 1,024."
	$(BIN)/mvlm run HuggingFaceTB/SmolVLM-256M-Instruct --data sample --prompt short \
		--model-args do_image_splitting=false --max-new-tokens 32 --out runs/demo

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
