"""The one reader of users' tables: CSV, TSV and xlsx, as people save them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from surefoot.errors import BadInput
from surefoot.files.documents import read_bytes, read_text

Cell = str | Decimal  # a spreadsheet's numbers need no parsing
Row = tuple[int, list[Cell]]  # with its number in the file, from 1

_HEADER_WITHIN = 50  # rows
_GROUPING = re.compile("(?<=\\d)[ '_\u00a0\u202f\u2019](?=\\d{3}(?!\\d))")
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum):?", re.IGNORECASE)
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


class MissingColumns(BadInput):
    """No row of a file has all the titles that are needed."""


def as_text(text: str) -> str:
    """A cell that a spreadsheet will not take for a formula. `Table.text` undoes it."""
    return f"'{text}" if text.startswith(_FORMULA) else text


def folded(text: str) -> str:
    """The same for names that differ only in letter case, Unicode form or a final full stop."""
    return normalize("NFKC", text).casefold().rstrip(".")


def words(title: object) -> str:
    """A column's title in lower case, with single spaces between its words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", str(title))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


@dataclass
class Table:
    """`columns` gives the place of each column that was recognised, under our name for it."""

    path: Path | str
    titles: list[str]
    columns: dict[str, int]
    rows: list[Row]
    separator: str | None
    decimal: str | None = None
    row_word: str = "row"

    def cell(self, row: Row, name: str) -> Cell:
        place = self.columns.get(name, len(row[1]))
        return row[1][place] if place < len(row[1]) else ""

    def text(self, row: Row, name: str) -> str:
        text = str(self.cell(row, name))
        return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA) else text

    def check_spellings(self, name: str) -> None:
        """Refuse a column that groups rows, if a slip of the keyboard may have split one of its groups."""
        spellings: dict[str, str] = {}
        for text, row in {self.text(row, name): row for row in self.rows}.items():
            if (other := spellings.setdefault(folded(text), text)) != text:
                raise self.fault(row, name, f"{text!r} and {other!r} hardly differ. Use one, or rename one.")

    def fault(self, row: Row, name: str, problem: str) -> BadInput:
        return BadInput(f"{self.path}, {self.row_word} {row[0]}, column {self.titles[self.columns[name]]!r}: {problem}")

    def settle_decimal(self, names: Iterable[str], otherwise: str | None = None) -> None:
        """Decide the whole file's decimal mark from the numbers in these columns that can be read only one way."""
        seen: dict[str, tuple[Row, str]] = {}
        for name in (name for name in names if name in self.columns):
            for row in self.rows:
                if isinstance(cell := self.cell(row, name), str) and (mark := _decimal_mark(cell)):
                    seen.setdefault(mark, (row, name))
        if len(seen) > 1:
            (first, other), (row, name) = sorted(seen.values())
            mixed = f"{self.cell(row, name)} and {self.cell(first, other)} in row {first[0]}"
            raise self.fault(row, name, f"{mixed} use different decimal marks. Use one in the whole file.")
        self.decimal = next(iter(seen), otherwise)

    def number(self, row: Row, name: str, text: str | None = None) -> Decimal | None:
        """The number in a cell, or in the `text` taken from it. None if it is empty."""
        cell = self.cell(row, name) if text is None else text
        if isinstance(cell, Decimal) or not cell:
            return cell if isinstance(cell, Decimal) else None
        if cell.isascii() and cell.isdigit():
            return Decimal(cell)
        digits = _GROUPING.sub("", cell).replace("\u2212", "-")
        if self.decimal is None and _AMBIGUOUS.fullmatch(digits) and digits == cell:
            whole = re.sub("[.,]", "", digits)
            meanings = f"{cell} could mean {whole} or {Decimal(digits.replace(',', '.')).normalize():f}"
            raise self.fault(row, name, f"{meanings}, and no other number settles it. Write it as one of those.")
        mark = self.decimal or _decimal_mark(cell) or "."
        thousands = "," if mark == "." else "."
        if re.match(rf"[+-]?\d{{1,3}}(\{thousands}\d{{3}})+(\{mark}\d*)?$", digits):
            digits = digits.replace(thousands, "")
        if thousands in digits or not _PLAIN.fullmatch(digits := digits.replace(mark, ".")):
            raise self.fault(row, name, f"{cell!r:.40} is not a number.")
        return Decimal(digits)


def _decimal_mark(cell: str) -> str | None:
    number = re.match(r"[+\u2212-]?[\d.,]*", _GROUPING.sub("", cell))[0]  # type: ignore[index]
    marks = re.findall("[.,]", number)
    if not marks or len(marks) == len(number) or (_AMBIGUOUS.fullmatch(number) and "e" not in cell.lower()):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:  # only thousands repeat
        return ("," if marks[0] == "." else ".") if re.fullmatch(r"[+-]?\d{1,3}([.,]\d{3})+", number) else None
    return marks[-1]


def read(path: Path, recognise: Callable[[str], str | None], required: Sequence[str]) -> Table:
    """The rows under the first one that names all `required` columns. `recognise` gives our name for a title."""
    nearest: dict[str, int] = {}
    found = []
    for separator, rows in _readings(path):
        for _, cells in islice(rows, _HEADER_WITHIN):
            titles = list(map(str, cells))
            names = [recognise(title) for title in titles]
            columns = {name: place for place, name in enumerate(names) if name}
            nearest = max(nearest, columns, key=len)
            if columns.keys() >= set(required):
                if twice := next((name for name in columns if names.count(name) > 1), None):
                    both = " and ".join(repr(title) for title in titles if recognise(title) == twice)
                    raise BadInput(f"{path}: the columns {both} could each be the {twice}. Rename or remove one.")
                found.append(Table(path, titles, columns, _body(path, cells, rows, separator), separator))
                break
        if found and separator:
            break
    if len(filled := [table for table in found if table.rows]) > 1:
        raise BadInput(f"{path} has {len(filled)} sheets with such a table. Join them, or hide all but one.")
    if found:
        return (filled or found)[0]
    missing = ", ".join(name for name in required if name not in nearest)
    raise MissingColumns(f"{path} has no column for: {missing}. It needs a row of titles with: {', '.join(required)}.")


def _body(path: Path, header: list[Cell], rows: Iterator[Row], separator: str | None) -> list[Row]:
    body = [row for row in rows if row[1] != header]  # tables pasted together repeat their titles
    for number, cells in body:
        if _TOTAL.fullmatch(str(next(cell for cell in cells if cell != ""))):
            raise BadInput(f"{path}, row {number}: it looks like a row of totals. Remove it.")
        lines = [line for cell in cells if isinstance(cell, str) and "\n" in cell for line in cell.splitlines()]
        if separator and any(line.count(separator) >= len(header) - 1 for line in lines):
            raise BadInput(f"{path}, row {number}: a quote is not closed, and takes in the rows after it.")
        if any(cell != "" for cell in cells[len(header) :]):
            raise BadInput(
                f"{path}, row {number}: there are more cells than titles. Put quotes around a value with a comma in it."
            )
    return body


def _readings(path: Path) -> Iterator[tuple[str | None, Iterator[Row]]]:
    """Each way to see the file as rows: its sheets, or its text under each separator."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        yield from ((None, _filled(sheet)) for sheet in _sheets(path))
    else:
        text = read_text(path)
        yield from ((separator, _filled(_lines(path, text, separator))) for separator in ",;\t|")


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(cell != "" for cell in row[1]))


def _lines(path: Path, text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for number, cells in enumerate(reader, 1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise BadInput(f"{path}, line {reader.line_num}: {error}.") from None


def _sheets(path: Path) -> list[list[Row]]:
    import openpyxl

    content = read_bytes(path)
    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs store wrong ones
        return [[(n, [_value(cell) for cell in row]) for n, row in enumerate(sheet.iter_rows(), 1)] for sheet in sheets]
    except Exception as error:  # damage can show in any of the zip, deflate, XML and workbook layers
        raise BadInput(f"{path} is not a readable xlsx file: {error}") from None


def _value(cell: object) -> Cell:
    value, style = getattr(cell, "value", None), getattr(cell, "number_format", None) or ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    if isinstance(value, int) and re.fullmatch("00+", style):  # an id shown with leading zeros
        return str(value).zfill(len(style))
    return Decimal(f"{value:.15g}")  # the digits that a spreadsheet shows
