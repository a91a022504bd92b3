"""Text for a spreadsheet's cell, which must stay the text that it is."""

import re

LONGEST_CELL = 32_767  # in UTF-16 code units

_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def escaped_for_workbook(text: str) -> str:
    return _NOT_IN_XML.sub(lambda it: f"_x{ord(it[0]):04X}_", text)


def inert_in_csv(text: str) -> str:
    """A spreadsheet runs a cell that starts with one of these as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
