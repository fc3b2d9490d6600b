from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surefoot.errors import BadInput
from surefoot.files import tables


def read(content, name="table.csv"):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    table = tables.read(
        Path(name), lambda title: {"name": "name", "size": "size"}.get(tables.words(title)), ["name", "size"]
    )
    table.settle_decimal(["size"])
    return [(table.text(row, "name"), table.number(row, "size")) for row in table.rows]


CLEAN = [("007 crème", Decimal("1200.5")), ("b", Decimal("1.25"))]


@pytest.mark.parametrize(
    "content",
    [
        "name,size\n007 crème,1200.5\nb,1.250",
        "My table;\r\n;\r\nNAME;Size\r\n007 crème;1.200,5\r\n;\r\nb;1,250\r\n".encode("cp1252"),
        '\ufeffsep=,\n"Name", "size",,\n"007 crème","1,200.5",,\nb, 1.25 \n',
        "size\tname\n1\u00a0200,5\t007 crème\nsize\tname\n125E-2\tb\n".encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(content):
    assert read(content) == CLEAN


@pytest.mark.parametrize("name", ["\u2212", "澳啃骨饯", "é"])
def test_utf8_is_never_taken_for_something_else(name):
    assert read(f"name,size\n{name},\u221270.5\n") == [(name, Decimal("-70.5"))]


def test_a_workbook():
    book = openpyxl.Workbook()
    book.active.append(["Only a cover"])
    sheet = book.create_sheet()
    for row in (["Title"], [], ["Name", "Size"], [7, 1.2], ["b", 0.1 + 0.2]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save("table.xlsx")
    assert read(None, "table.xlsx") == [("007", Decimal("1.2")), ("b", Decimal("0.3"))]
    book.copy_worksheet(sheet)
    book.save("table.xlsx")
    with pytest.raises(BadInput, match="2 sheets"):
        read(None, "table.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name;size\na;1.200\n", "row 2, column 'size': 1.200 could mean 1200 or 1.2"),
        ("name;size\na;1.5\nb;2,5\n", "row 3.*different decimal marks"),
        ("name;size\na;1,5\nb;12.34.5\n", "row 3.*not a number"),
        ("name,size\na,inf\n", "not a number"),
        ("name,size\na,1,5\n", "row 2: there are more cells"),
        ('name,size\n"a,1\nb,2\nc,3\n', "row 2: a quote is not closed"),
        ("name,size,Size\na,1,2\n", "'size' and 'Size'"),
        ("name,weight\na,1\n", "no column for: size"),
        ("", "no column for: name, size"),
    ],
)
def test_what_is_unclear_is_named(content, message):
    with pytest.raises(BadInput, match=message):
        read(content)


@given(st.binary(max_size=60) | st.text('a1,;.\n"\t e-', max_size=40).map(lambda text: f"name,size\n{text}".encode()))
def test_any_bytes_give_rows_or_a_message(tmp_path_factory, content):
    try:
        rows = read(content, tmp_path_factory.mktemp("fuzz") / "table.csv")
    except BadInput as error:
        assert "table.csv" in str(error)
    else:
        assert all(size is None or size.is_finite() for _, size in rows)
