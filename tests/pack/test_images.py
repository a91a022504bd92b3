import io
import multiprocessing
import pickle

import numpy as np
import pytest
from PIL import Image

from lmeval_mvlm.harness.task import LazyImage
from tests.data.tables import load, write
from tests.support import store_picture


def encoded(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def noise(kind):
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8)
    return encoded(Image.fromarray(pixels), kind)


def palette(**options):
    image = Image.new("P", (4, 4), 1)
    image.putpalette([0, 0, 0, 10, 200, 30])
    return encoded(image, **options)


@pytest.mark.parametrize(
    ("content", "colour"),
    [
        (encoded(Image.new("CMYK", (4, 4), (0, 255, 255, 0)), "JPEG"), (255, 0, 0)),
        (palette(), (10, 200, 30)),
        (palette(transparency=1), (255, 255, 255)),
        (encoded(Image.new("I;16", (4, 4), 128 * 257)), (128, 128, 128)),
        (encoded(Image.new("I;16B", (4, 4), 128 * 257), "TIFF"), (128, 128, 128)),
        (encoded(Image.new("RGBA", (4, 4), (0, 0, 0, 0))), (255, 255, 255)),
        (encoded(Image.new("RGBA", (4, 4), (0, 0, 0, 128))), (127, 127, 127)),
        (encoded(Image.new("LA", (4, 4), (0, 0))), (255, 255, 255)),
        (encoded(Image.new("1", (4, 4), 1)), (255, 255, 255)),
    ],
    ids=[
        "cmyk",
        "palette",
        "clear-palette",
        "16-bit",
        "16-bit-tiff",
        "clear",
        "half-clear",
        "grey-clear",
        "1-bit",
    ],
)
def test_every_kind_becomes_rgb_with_transparency_on_white(content, colour):
    picture = store_picture(content)
    assert picture.fault() is None
    image = picture.decode()
    assert image.mode == "RGB"
    assert image.getpixel((1, 1)) == pytest.approx(colour, abs=2)


def test_a_rotated_photo_is_turned_upright():
    sideways = Image.new("RGB", (40, 20), "blue")
    sideways.paste("red", (0, 0, 20, 20))
    exif = Image.Exif()
    exif[0x0112] = 6
    image = store_picture(encoded(sideways, "JPEG", exif=exif)).decode()
    assert image.size == (20, 40)
    assert image.getpixel((10, 5)) == pytest.approx((255, 0, 0), abs=8)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "BMP"])
def test_a_file_with_its_end_cut_off_is_a_fault(kind):
    content = noise(kind)
    assert store_picture(content).fault() is None
    assert store_picture(content[: len(content) * 3 // 4]).fault()


def test_other_faults_name_their_cause():
    assert store_picture(b"<html>").fault() == "its image cannot be used: cannot identify image file"
    assert "over the limit of 80,000,000" in store_picture(encoded(Image.new("1", (9000, 9000)))).fault()


def test_the_same_bytes_are_kept_once():
    assert store_picture(noise("PNG")) is store_picture(noise("PNG"))


def test_a_lazy_image_acts_as_the_decoded_one_and_cannot_change_it():
    picture = store_picture(noise("PNG"))
    pixels = np.asarray(picture.decode())
    scribbled = LazyImage(picture)
    scribbled.paste("red", (0, 0, 64, 64))
    scribbled.thumbnail((8, 8))
    assert (scribbled.size, scribbled.getpixel((0, 0))) == ((8, 8), (255, 0, 0))
    lazy = LazyImage(picture)
    for image in (
        lazy,
        lazy.convert("RGB"),
        pickle.loads(pickle.dumps(lazy)),
        Image.open(io.BytesIO(encoded(lazy))),
    ):
        assert np.array_equal(np.asarray(image), pixels)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_each_read_whole_images(tmp_path):
    contents = [encoded(Image.effect_noise((128, 128), spread)) for spread in range(10, 18)]
    rows = [{"question": f"Is it {n}?", "answer": "yes", "image": image} for n, image in enumerate(contents)]
    write(tmp_path / "pope_en.parquet", rows)
    pictures = list(load("pope_en", tmp_path).pictures.values())

    def read_often():
        for _ in range(1000):
            assert [picture.read() for picture in pictures] == contents

    workers = [multiprocessing.get_context("fork").Process(target=read_often) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 4


def test_real_pictures_are_like_their_halved_copies(real_data):
    for picture in load("mme_en", real_data / "items").pictures.values():
        image = picture.decode()
        halved = encoded(image.resize((image.width // 2, image.height // 2)), "JPEG")
        assert picture.is_like(store_picture(halved))
