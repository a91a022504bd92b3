"""Time and memory of `mvlm check` on POPE-like data in five languages, beside plain loaders.

    python benchmarks/loading.py [--rows 45000 450000] [--images 500] [--layouts ...]

Each figure is one fresh process, imports included. The baselines only load the same files: `datasets` as
lm-eval and lmms-eval use it, and pandas with base64 as VLMEvalKit does. They run at the first size only.
"""

import argparse
import base64
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

QUESTIONS = {
    "en": "Are there {} things in the image?",
    "de": "Sind {} Dinge auf dem Bild?",
    "es": "¿Hay {} cosas en la imagen?",
    "fr": "Y a-t-il {} choses dans l'image ?",
    "it": "Ci sono {} cose nell'immagine?",
}
LANGUAGES = tuple(QUESTIONS)
DISTINCT_QUESTIONS = 86  # as in POPE
SPLITS = ("random", "popular", "adversarial")
QUESTIONS_IN_A_RUN = 6  # POPE asks six questions about an image, then moves to the next
ROW_GROUP = 100  # what `datasets` writes for images

CHECK = "from lmeval_mvlm.cli import main; main()"
DATASETS = """
import datasets, pathlib, sys
for file in pathlib.Path(sys.argv[1]).glob("*.parquet"):
    for row in datasets.load_dataset("parquet", data_files=str(file), split="train", cache_dir=sys.argv[2]):
        pass
"""
PANDAS = """
import base64, pandas, pathlib, sys
for file in pathlib.Path(sys.argv[1]).glob("*.tsv"):
    table = pandas.read_csv(file, sep="\\t", dtype={"image": str})
    images = [base64.b64decode(cell) for cell in table["image"] if len(cell) > 64]
    rows = table.to_dict("records")
"""


def photos(count: int) -> list[bytes]:
    """640×480 JPEGs of about 150 KB, the size of COCO's."""
    import numpy as np
    from PIL import Image

    noise = np.random.default_rng(0)
    files = []
    for _ in range(count):
        image = Image.fromarray(noise.integers(0, 256, (180, 240, 3), dtype=np.uint8)).resize((640, 480))
        image.save(buffer := io.BytesIO(), "JPEG", quality=85)
        files.append(buffer.getvalue())
    return files


def rows(language: str, count: int, images: int) -> Iterator[dict[str, Any]]:
    for index in range(count):
        yield {
            "index": index,
            "question": QUESTIONS[language].format(index % DISTINCT_QUESTIONS),
            "answer": ("yes", "no")[index % 2],
            "category": SPLITS[index * len(SPLITS) // count],
            "image": index // QUESTIONS_IN_A_RUN % images,
        }


def write_tsv(folder: Path, count: int, images: list[bytes]) -> None:
    """VLMEvalKit's layout: base64 once, and then the index of the row that holds it."""
    for language in LANGUAGES:
        holders: dict[int, int] = {}
        with (folder / f"pope_{language}.tsv").open("w") as file:
            file.write("index\tquestion\tanswer\tcategory\timage\n")
            for row in rows(language, count, len(images)):
                holder = holders.setdefault(row["image"], row["index"])
                image = base64.b64encode(images[row["image"]]).decode() if holder == row["index"] else holder
                file.write("\t".join(map(str, (row | {"image": image}).values())) + "\n")


def write_parquet(folder: Path, count: int, images: list[bytes]) -> None:
    """The hub's layout: the image again in every row."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    for language in LANGUAGES:
        table = [it | {"image": {"bytes": images[it["image"]]}} for it in rows(language, count, len(images))]
        schema = pa.Table.from_pylist(table[:1]).schema
        with pq.ParquetWriter(
            folder / f"pope_{language}.parquet", schema, dictionary_pagesize_limit=2**24
        ) as file:
            for start in range(0, count, ROW_GROUP):
                file.write_table(pa.Table.from_pylist(table[start : start + ROW_GROUP]))


def write_text_only(folder: Path, count: int, images: list[bytes]) -> None:
    """Image files, English rows that name them, and four translations laid over those."""
    for number, image in enumerate(images):
        (folder / f"{number}.jpg").write_bytes(image)
    for language in LANGUAGES:
        lines = (
            json.dumps(it | {"image": f"{it['image']}.jpg"}) for it in rows(language, count, len(images))
        )
        (folder / f"pope_{language}.jsonl").write_text("\n".join(lines))
    (folder / "data.yaml").write_text("default: .\npope:\n  file: pope_{language}.jsonl\n  text_only: true\n")


LAYOUTS: dict[str, Callable[[Path, int, list[bytes]], None]] = {
    "tsv": write_tsv,
    "parquet": write_parquet,
    "text_only": write_text_only,
}
BASELINES = {"tsv": ("pandas", PANDAS), "parquet": ("datasets", DATASETS)}


def write(layout: str, folder: Path, count: int, images: int) -> None:
    LAYOUTS[layout](folder, count // len(LANGUAGES), photos(images))


def measure(name: str, count: int, code: str, *arguments: object) -> float:
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_DATASETS_DISABLE_PROGRESS_BARS": "1"}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"{name} failed")
    print(
        f"{name:<22}{count:>9,} rows {seconds:7.1f} s {usage.ru_utime + usage.ru_stime:7.1f} s CPU "
        f"{1000 * seconds / count:6.3f} ms a row {usage.ru_maxrss / 1024:6.0f} MB",
        flush=True,
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[45_000, 450_000])
    parser.add_argument("--images", type=int, default=500)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    options = parser.parse_args()
    for layout in options.layouts:
        for count in options.rows:
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                # In a process of its own, because a child's peak memory starts at its parent's.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(write, layout, folder, count, options.images).result()
                data = folder / "data.yaml" if layout == "text_only" else folder
                ours = measure(
                    f"{layout}: mvlm check", count, CHECK, "check", "--tasks", "pope", "--data", data
                )
                if layout in BASELINES and count == options.rows[0]:
                    peer, code = BASELINES[layout]
                    theirs = measure(f"{layout}: {peer}", count, code, folder, folder / "cache")
                    print(f"{layout}: loading and checking takes {ours / theirs:.2f} times {peer}' loading")


if __name__ == "__main__":
    main()
