"""Users' text: decoding it, comparing labels, and listing them in messages."""

import unicodedata
from collections.abc import Iterable

import charset_normalizer

from vowelstream.streams.errors import InputError


def to_utf8(data: bytes, name: str) -> bytes:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, as UTF-8 without a byte-order mark."""
    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
    # At the default threshold, a table of phonetic symbols can look too unlike prose to be text.
    match = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=1.0).best()
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match).encode()


def label(text: str) -> str:
    """One spelling for composed and decomposed letters. Case, digits and modifiers such as ʰ are kept."""
    return unicodedata.normalize("NFC", text.strip())


def listing(items: Iterable[object], limit: int = 30) -> str:
    """A comma-separated list that is short and safe to print on a terminal."""
    names = [printable(str(item)) for item in items]
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return (", ".join(names[:limit]) or "none") + more


def printable(text: str, width: int = 60) -> str:
    shown = "".join(char if char.isprintable() else repr(char)[1:-1] for char in text[:width])
    return shown + "…" * (len(text) > width)
