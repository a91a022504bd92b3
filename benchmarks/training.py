"""Does `MvlmCallback` change a training, and are its figures `mvlm run`'s? It trains the example twice."""

import argparse
import io
import runpy
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from lmeval_mvlm import load_run

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "finetune.py"))
AS_THE_CALLBACK = [
    "--tasks=pope,ai2d",
    "--data=sample",
    "--subset=0.5",
    "--max-new-tokens=8",
    "--dtype=float32",
]


def losses(out: Path, model: str, steps: int, watched: bool) -> list[float]:
    with redirect_stdout(io.StringIO()):
        history = EXAMPLE["train"](out, model, steps, watched).state.log_history
    return [entry["loss"] for entry in history if "loss" in entry]


def measure(out: Path, model: str, steps: int) -> None:
    watched, plain = losses(out, model, steps, True), losses(out / "unwatched", model, steps, False)
    same = sum(one == other for one, other in zip(watched, plain, strict=True))
    print(f"Losses, from {watched[0]:.4f} to {watched[-1]:.4f}: {same} of {len(plain)} are identical")

    checkpoint = out / "shapes" / f"checkpoint-{steps}"
    command = [
        Path(sys.executable).with_name("mvlm"),
        "run",
        checkpoint,
        *AS_THE_CALLBACK,
        "--out",
        out / "again",
    ]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    kept, again = load_run(out / "scores"), load_run(out / "again")
    replies = kept.items.query("step == @steps").reply.to_numpy() == again.items.reply.to_numpy()
    print(f"Replies at step {steps}: {replies.sum()} of {len(replies)} are those of `mvlm run`")

    (events,) = (out / "shapes").rglob("events.out.*")
    board = EventAccumulator(str(events)).Reload()
    logged = [
        board.Scalars(f"eval/mvlm_{it.benchmark}_{it.language}")[-1].value for it in again.scores.itertuples()
    ]
    equal = np.float32(logged) == np.float32(again.scores.value)
    print(f"TensorBoard's last scores: {equal.sum()} of {len(equal)} are those of `mvlm run`")
    print(kept.scores.pivot(index=["benchmark", "step"], columns="language", values="value").round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=EXAMPLE["MODEL"])
    parser.add_argument("--steps", type=int, default=24)
    parser.add_argument("--out", type=Path, help="keep the trainings and their runs in this new folder")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        measure(given.out or Path(folder), given.model, given.steps)
