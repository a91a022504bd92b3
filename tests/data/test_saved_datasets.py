"""Data as the `datasets` library and pandas write it to disk."""

import datasets
import pytest

from tests.data.tables import data_file, digest, listed_rows, load, png, refusal, write

OPTIONS = ("l'eau", 'a "b", c', "eine Maus, die so lang ist, dass numpy die Zeile umbricht " * 2)


def dataset(answers=(0, 2)):
    return datasets.Dataset.from_list(listed_rows(answers, OPTIONS)).cast_column("image", datasets.Image())


def content(data):
    return [(item.options, item.gold, item.image) for item in load("ai2d_de", data).items]


CLEAN = [(OPTIONS, "A", digest(0)), (OPTIONS, "C", digest(1))]


@pytest.mark.parametrize(
    "save",
    [
        lambda path: dataset().to_csv(f"{path}.csv"),
        lambda path: dataset().to_pandas().to_csv(f"{path}.tsv", sep="\t"),
        lambda path: dataset().to_pandas().to_parquet(f"{path}.parquet"),
        lambda path: dataset().save_to_disk(path, num_shards=2),
        lambda path: datasets.DatasetDict(train=dataset([1]), test=dataset()).save_to_disk(path),
    ],
)
def test_a_task_in_a_data_folder(tmp_path, save):
    save(tmp_path / "ai2d_de")
    assert content(tmp_path) == CLEAN


def test_languages_as_saved_splits_with_class_labels_and_left_overs(tmp_path):
    german = dataset([1, 0]).cast_column("answer", datasets.ClassLabel(names=["C", "A"]))
    datasets.DatasetDict(en=dataset([1]), de=german).save_to_disk(tmp_path / "saved")
    datasets.load_from_disk(tmp_path / "saved").filter(lambda row: True)
    assert list(tmp_path.glob("saved/de/cache-*"))
    assert content(data_file(tmp_path, "ai2d: {dataset: saved}")) == CLEAN


def test_shards_that_are_missing_or_left_from_an_earlier_save(tmp_path):
    dataset().save_to_disk(tmp_path / "ai2d_de", num_shards=2)
    next(tmp_path.glob("*/data-00001-*")).unlink()
    assert "shards are missing" in refusal("ai2d_de", tmp_path)
    dataset().save_to_disk(tmp_path / "ai2d_de", num_shards=2)
    dataset().save_to_disk(tmp_path / "ai2d_de", num_shards=1)
    assert "shards are missing" in refusal("ai2d_de", tmp_path)


def test_an_image_folder(tmp_path):
    for split, answers in (("train", [1]), ("test", [0, 2])):
        rows = listed_rows(answers, OPTIONS)
        for number, row in enumerate(rows):
            del row["image"]
            row["file_name"] = f"{number}.png"
        folder = write(tmp_path / "folder/de" / split / "metadata.jsonl", rows).parent
        for number in range(len(rows)):
            (folder / f"{number}.png").write_bytes(png(number))
    assert content(data_file(tmp_path, "ai2d: {dataset: folder}")) == CLEAN
