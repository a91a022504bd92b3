"""What is done with a doc, by lm-eval's task files and by `mvlm run` and `mvlm score` alike."""

from .items import IN_REASONING, REFUSED, UNREAD, Doc, Item
from .kinds import Kind
from .readers import MULTILINGUAL
from .settings import ENGLISH_PROMPT


def read_doc(reply: str, doc: Doc, reader: str, kind: Kind) -> str:
    """The reading of a reply to a doc, as a sample log has it."""
    if reader == MULTILINGUAL and doc.get("ending") in (IN_REASONING, REFUSED):
        return UNREAD
    # Saved replies record no prompt, and may well have had the English one.
    english_frame = doc.get("frame", doc["prompt"]) in (None, ENGLISH_PROMPT)
    return kind.read(reply, Item.from_doc(doc), doc["language"], reader, english_frame)
