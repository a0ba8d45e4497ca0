"""Read the vowels, their neighbours and their words from a TextGrid."""

import re
from bisect import bisect_right
from pathlib import Path
from typing import Any, NamedTuple

from vowelstream.streams.corpus.praat import call, parselmouth
from vowelstream.streams.errors import InputError
from vowelstream.streams.text import label, listing

PAUSE = "sil"  # what an empty interval is called

# Aligners name tiers `phones`, or `Ann - phones` when there are several speakers.
_SEGMENT_TIER = re.compile(r"(?:(.+?)\s*[-_ ]\s*)?(?:phones?|phonemes?|segments?|vowels?|mau)", re.IGNORECASE)
_WORD_TIER = re.compile(r"(?:(.+?)\s*[-_ ]\s*)?(?:words?|ort-mau)", re.IGNORECASE)


class Interval(NamedTuple):
    start: float
    end: float
    text: str


class Segment(NamedTuple):
    """One labelled interval. A speaker, word or neighbour that the TextGrid does not give is blank."""

    speaker: str
    vowel: str
    word: str
    preceding: str
    following: str
    start: float
    end: float


def read_segments(path: Path, tier: str | None) -> list[Segment]:
    """Every labelled interval on the tiers of segments, or on those called `tier`."""
    grid = parselmouth().read(str(path))
    if grid.class_name != "TextGrid":
        raise InputError(f"{path.name} is not a TextGrid. Replace it, or move it out of the folder.")
    numbers = range(1, call(grid, "Get number of tiers") + 1)
    names = {n: label(call(grid, "Get tier name", n)) for n in numbers if call(grid, "Is interval tier", n)}
    words = {found[1] or "": n for n, name in names.items() if (found := _WORD_TIER.fullmatch(name))}
    segments = []
    for speaker, number in _segment_tiers(names, tier, path).items():
        spoken = _intervals(grid, words[speaker]) if speaker in words else []
        segments += _segments(speaker, _intervals(grid, number), spoken)
    return segments


def _segment_tiers(names: dict[int, str], tier: str | None, path: Path) -> dict[str, int]:
    """One tier for each speaker."""
    pattern = _SEGMENT_TIER if tier is None else re.compile(rf"(?:(.+?) - )?{re.escape(label(tier))}")
    found = [
        (match[1] or "", number)
        for number, name in names.items()
        if (match := pattern.fullmatch(name)) and (tier or not _WORD_TIER.fullmatch(name))
    ]
    if not found and tier is None and len(names) == 1:
        return {"": next(iter(names))}
    if not found or len(dict(found)) < len(found):
        raise InputError(
            f"It is not clear which tier of {path.name} holds the segments. "
            f"Choose one with --tier: {listing(names.values())}."
        )
    return dict(found)


def _intervals(grid: Any, tier: int) -> list[Interval]:
    commands = ("Get start time of interval", "Get end time of interval", "Get label of interval")
    places = range(1, call(grid, "Get number of intervals", tier) + 1)
    rows = ([call(grid, command, tier, place) for command in commands] for place in places)
    return [Interval(start, end, label(text)) for start, end, text in rows]


def _segments(speaker: str, intervals: list[Interval], words: list[Interval]) -> list[Segment]:
    texts = ["", *(interval.text or PAUSE for interval in intervals), ""]
    starts = [word.start for word in words]
    return [
        Segment(
            speaker,
            text,
            words[max(bisect_right(starts, (start + end) / 2) - 1, 0)].text if words else "",
            texts[place],
            texts[place + 2],
            start,
            end,
        )
        for place, (start, end, text) in enumerate(intervals)
        if text
    ]
