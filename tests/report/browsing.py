"""The page, as a file and in a real browser."""

import base64
import gzip
import json
import re

from tests.support import mvlm


def page_of(file, *arguments):
    code, _, err = mvlm("report", *arguments, "--out", file)
    assert code == 0, err
    return file


def embedded(file):
    """The items and the pictures."""
    packed, pictures = (
        re.search(f'id="{it}">(.*?)</script>', file.read_text())[1] for it in ("data", "pictures")
    )
    return json.loads(gzip.decompress(base64.b64decode(packed))), json.loads(pictures)


def settled(page):
    """Wait until the items are unpacked, and a step through the history has been drawn."""
    page.wait_for_selector("#count:not(:empty)", state="attached")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return page


def listed(page):
    return [int(text.split()[1]) for text in settled(page).locator(".card h3").all_inner_texts()]


def side_by_side(headings):
    """Measured at one moment, since a picture that arrives in between moves them all."""
    return len(set(headings.evaluate_all("all => all.map(it => it.getBoundingClientRect().y)"))) == 1
