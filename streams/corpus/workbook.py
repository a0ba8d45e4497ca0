"""Read the sheet of tokens from an Excel or OpenDocument workbook."""

import io
import zipfile
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from vowelstream.streams.corpus.cells import cell_text
from vowelstream.streams.corpus.conventions import header_score
from vowelstream.streams.corpus.table import HEADER_SEARCH, Table, check_shape, tidied
from vowelstream.streams.errors import InputError
from vowelstream.streams.options import SourceOptions
from vowelstream.streams.origin import Upload, check_size
from vowelstream.streams.text import label, listing


def read_workbook(file: Upload, options: SourceOptions) -> Table:
    try:
        if file.data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
                check_size(f"{file.name}, unpacked,", sum(part.file_size for part in archive.infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        sheet = _choose_sheet(book, file.name, options)
        rows = _rows(book, sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{file.name} cannot be read as a workbook ({error}). Save it as xlsx or CSV."
        ) from error
    if not rows:
        raise InputError(f"Sheet {sheet!r} of {file.name} is empty. Choose another with --sheet.")
    place = _header(rows, options)[1]
    check_shape(file.name, len(rows), len(rows[0]))
    frame = pd.DataFrame(rows[place + 1 :], columns=rows[place], dtype="str")
    return Table(file.name, tidied(frame, place + 2), [f"sheet: {sheet}"] * (len(book.sheet_names) > 1))


def _rows(book: CalamineWorkbook, sheet: str, limit: int | None = None) -> list[list[str]]:
    rows: list[list[Any]] = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False, nrows=limit)
    return [[cell_text(cell) for cell in row] for row in rows]


def _header(rows: list[list[str]], options: SourceOptions) -> tuple[int, int]:
    """The best score of any early row as a header, and that row. Failing all, the fullest row."""
    early = rows[:HEADER_SEARCH] or [[]]
    scores = [header_score(row, options.features or ()) for row in early]
    merits = scores if any(scores) else [sum(map(bool, row)) for row in early]
    return max(scores), merits.index(max(merits))


def _choose_sheet(book: CalamineWorkbook, name: str, options: SourceOptions) -> str:
    sheets = book.sheet_names
    if options.sheet is not None:
        for sheet in sheets:
            if label(sheet) == label(options.sheet):
                return sheet
        raise InputError(f"{name} has no sheet {options.sheet!r}. Its sheets are: {listing(sheets)}.")
    if len(sheets) == 1:
        return sheets[0]
    candidates = [sheet for sheet in sheets if _header(_rows(book, sheet, HEADER_SEARCH), options)[0]]
    if len(candidates) == 1:
        return candidates[0]
    heights = {sheet: book.get_sheet_by_name(sheet).height for sheet in candidates or sheets}
    shown = (
        f"{sheet} ({heights[sheet]:,} rows)" for sheet in sorted(heights, key=lambda each: -heights[each])
    )
    cause = "several sheets with formant columns" if candidates else "no sheet with columns named F1 and F2"
    raise InputError(f"{name} has {cause}. Choose one with --sheet: {listing(shown)}.")
