"""The pack's own cost: the suite's rows on photo-sized images, a model that does nothing, and sample logs.

    python benchmarks/overhead.py [SCALE ...]

Each scale (by default 0.1 and 1) runs in a new process: imports, loading, image checks, scheduling, the reply
store, reading, scoring and writing the run. The data is Parquet with the image in every row, as on the hub.
Scale 1 needs 5 GB of temporary disk space.
"""

import argparse
import io
import resource
import tempfile
import time
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from multiprocessing import get_context
from os import environ
from pathlib import Path
from typing import Any

from lmeval_mvlm.backends.request import Job, Reply, Request
from lmeval_mvlm.pack.benchmarks import PAPER, ROTATION_STRIDE, shipped_benchmarks
from lmeval_mvlm.pack.languages import PAPER_LANGUAGES

BENCHMARKS = {name: shipped_benchmarks()[name] for name in PAPER}
MME_SUBTASKS, POPE_SPLITS = BENCHMARKS["mme"].parts, BENCHMARKS["pope"].parts
IMAGES = {"mmbench": 1164, "scienceqa": 2017, "mme": 1187, "pope": 500, "ai2d": 832}


class IdleEngine:
    def identity(self) -> dict[str, Any]:
        return {"named": "idle"}

    def report(self) -> dict[str, Any]:
        return {}

    def answer(self, jobs: Iterable[Job]) -> Generator[tuple[Request, Reply], None, None]:
        for job in jobs:
            for request in job:
                yield request, Reply("B." if "\nB. " in request.text else "Yes.", capped=False)


def photos(width: int) -> Iterator[bytes]:
    """Distinct JPEGs. At 640×480 they are of about the size of COCO's."""
    import numpy as np
    from PIL import Image

    random = np.random.default_rng(0)
    shapes = Image.fromarray(random.integers(20, 236, (60, 60, 3), dtype=np.uint8)).resize((2000, 2000))
    scene = Image.fromarray(
        (np.asarray(shapes) + random.integers(-12, 13, (2000, 2000, 1))).clip(0, 255).astype("B")
    )
    for top in range(0, 1500, 5):
        for left in range(0, 1300, 5):
            file = io.BytesIO()
            scene.crop((left, top, left + width, top + width * 3 // 4)).save(file, "JPEG", quality=90)
            yield file.getvalue()


def make_row(benchmark: str, language: str, image: int, turn: int, position: int) -> dict[str, Any]:
    """The `turn`-th question about an image."""
    row = {
        "index": position,
        "question": f"Is there a thing number {position} in this {language} {benchmark} image?",
    }
    if benchmark == "pope":
        return row | {"answer": ("yes", "no")[turn % 2], "category": POPE_SPLITS[turn % 3]}
    if benchmark == "mme":
        subtask = MME_SUBTASKS[image % len(MME_SUBTASKS)]
        return row | {"answer": ("Yes", "No")[turn % 2], "category": subtask, "image_path": f"{image}.jpg"}
    if benchmark == "mmbench":
        row = {
            "index": image + turn * ROTATION_STRIDE,
            "question": f"Which option describes {language} picture {image} best?",
        }
    options = {letter: f"The option numbered {(place - turn) % 4}" for place, letter in enumerate("ABCD")}
    return row | options | {"hint": "The picture shows an everyday scene. " * 3, "answer": "ABCD"[turn % 4]}


def write_data(folder: Path, scale: float, width: int = 640) -> tuple[int, int]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    source = photos(width)
    total_images = total_bytes = 0
    for name, benchmark in BENCHMARKS.items():
        images = [next(source) for _ in range(max(round(IMAGES[name] * scale), len(MME_SUBTASKS)))]
        count = round(int(benchmark.about["rows"]) * len(images) / IMAGES[name])
        places = sorted((row % len(images), row // len(images)) for row in range(count))
        column = pa.DictionaryArray.from_arrays([image for image, _ in places], pa.array(images))
        pixels = pa.chunked_array(
            [column[start : start + 100].cast(pa.binary()) for start in range(0, count, 100)]
        )
        for code in PAPER_LANGUAGES:
            rows = [make_row(name, code, *place, position) for position, place in enumerate(places)]
            table = pa.Table.from_pylist(rows).append_column("image", pixels)
            path = folder / f"{benchmark.task(code)}.parquet"
            pq.write_table(table, path, row_group_size=100, dictionary_pagesize_limit=1 << 30)
        total_images += len(images)
        total_bytes += sum(map(len, images))
    return total_images, total_bytes


def measure(data: Path, out: Path) -> str:
    start = time.perf_counter()

    from lmeval_mvlm.backends.model import Model
    from lmeval_mvlm.data.load import Loader
    from lmeval_mvlm.pack.settings import Settings
    from lmeval_mvlm.runs.evaluate import NamedModel, run_model
    from lmeval_mvlm.runs.plan import Plan

    model = Model(IdleEngine, out / "replies")
    loader = Loader(str(data))
    run_model(NamedModel("idle", "idle", {}, model), Plan("mvlm", loader, Settings(str(data))), out)
    rows = model.info()["replies"]
    wall, cpu, peak = time.perf_counter() - start, time.process_time(), peak_gigabytes()
    from lmeval_mvlm.report import report_runs

    with redirect_stdout(io.StringIO()):
        report_runs(list(out.glob("idle/results_*.json")), out / "report.html", loader)
    return (
        f"  {rows:,} rows: {wall:.1f} s, {wall / rows * 1000:.2f} ms a row "
        f"({cpu / rows * 1000:.2f} of CPU time), {peak:.2f} GB\n"
        f"  with the report that ends `mvlm run`: {(time.perf_counter() - start) / rows * 1000:.2f} ms a row "
        f"({time.process_time() / rows * 1000:.2f} of CPU time), {peak_gigabytes():.2f} GB"
    )


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def in_new_process(function: Any, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scales", nargs="*", type=float, default=[0.1, 1], metavar="SCALE")
    scales = parser.parse_args().scales
    environ["TQDM_DISABLE"] = "1"
    for scale in scales:
        with tempfile.TemporaryDirectory() as folder:
            images, size = in_new_process(write_data, Path(folder), scale)
            figures = in_new_process(measure, Path(folder), Path(folder, "run"))
        print(f"Scale {scale:g}, {images:,} images of {size / images / 1000:.0f} kB:\n{figures}")


if __name__ == "__main__":
    main()
