import runpy
import sys
from pathlib import Path

import pytest

from lmeval_mvlm.backends.model import Model

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
TINY = ["--tiny", "--images", "3", "--checked", "12", "--dtype", "float32", "--vllm-python", ""]


def test_the_gpu_benchmark_passes_generates_replies_and_fails_those_of_other_rows(monkeypatch, capsys):
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setattr(sys, "argv", ["gpu.py", *TINY])
    main = runpy.run_path(str(BENCHMARKS / "gpu.py"))["main"]
    main()
    printed = capsys.readouterr().out
    assert "'shared prefix'" in printed
    assert printed.count("12 of 12 replies are generate's") == 2

    answer = Model.answer
    monkeypatch.setattr(Model, "answer", lambda *arguments: answer(*arguments)[::-1])
    with pytest.raises(SystemExit, match="Too few"):
        main()
