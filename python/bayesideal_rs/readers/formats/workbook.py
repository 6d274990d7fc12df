"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile

from bayesideal_rs.readers.files import Source, reading
from bayesideal_rs.text import listing, plain
from bayesideal_rs.votes.limits import MAX_CELLS, MAX_FILE_BYTES, check_area, check_size
from bayesideal_rs.votes.notes import note

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*+(?<!/)>(?!</)')
_REPEATED = re.compile(rb"<table:table(-row|-cell|)\b(?!-)([^>]*)>")


def worksheet_rows(source: Source) -> list[list[str]]:
    """The text of the workbook's one table, or of the sheet that the user picked."""
    from python_calamine import CalamineWorkbook

    with reading(source.name, "a workbook"):
        _check_extent(source.content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.content))
        names = book.sheet_names
    if source.options.sheet is not None:
        names = [source.choose(names, "sheets")]
    with reading(source.name, "a workbook"):
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    if len(sheets) > 1:
        # A sheet of one column is a cover or notes, unless there is nothing else.
        tables = [name for name, sheet in sheets.items() if min(sheet.width, sheet.height) > 1]
        names = [source.choose(tables or names, "sheets")]
        if others := [name for name, sheet in sheets.items() if sheet.width and name != names[0]]:
            note(f"Read sheet {names[0]!r} of {source.name}, and not {listing(others)} (sheet=).")
    sheet = sheets[names[0]]
    check_size((sheet.total_height + 1) * (sheet.total_width + 1), MAX_CELLS // 10, "cells")
    rows = sheet.to_python(skip_empty_area=False) or [[""]]
    return [[cell if isinstance(cell, str) else str(plain(cell)) for cell in row] for row in rows]


def _check_extent(content: bytes) -> None:
    """Refuse a far cell before the parser, which would allocate every cell up to it."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), MAX_FILE_BYTES, "bytes")
        for name in archive.namelist():
            if name == "content.xml":
                _check_open_document(archive.read(name))
            elif re.search(r"worksheets/[^/]*\.xml$", name):
                _check_excel(archive.read(name))


def _check_excel(xml: bytes) -> None:
    if cells := _FILLED_CELL.findall(xml):
        letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
        width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
        height = max(map(int, {row for _, row in cells}))
        place = f"a sheet has cells as far as row {height:,} and column {letters.decode()}"
        check_area(width * height, len(cells), place)


def _check_open_document(xml: bytes) -> None:
    """Here a run of empty rows or cells is written once, with its length."""
    row = column = height = width = filled = 0
    for tag in _REPEATED.finditer(xml):
        repeated = re.search(rb'-repeated="(\d+)"', tag[2])
        count = int(repeated[1]) if repeated else 1
        if not tag[1]:
            row = height = width = filled = 0
        elif tag[1] == b"-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value-type" in tag[2]:
                height, width, filled = row, max(width, column), filled + count
                place = f"a sheet has cells as far as row {height:,} and column {width:,}"
                check_area(height * width, filled, place)
