import json
from pathlib import Path

import openpyxl
import pytest
from support import SHARED, rows

from surefoot import Box
from surefoot.packing import orders, units
from surefoot.packing.boxes import Limits


def read(text, name="order.csv", **limits):
    Path(name).write_text(text, encoding="utf-8")
    return orders.read(Path(name), Limits(**limits).settled())


CLEAN = [Box(400, 300, 205.5, 6.35, id="007")] * 2 + [Box(1200, 80, 10, 1, id="b")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,length,width,height,weight,quantity\n007,400,300,205.5,6.35,2\nb,1200,80,10,1,1\n"),
        ("a.csv", "\ufeffOrder 17;;\n\nSKU;L;W;H;Qty;Weight\n007;400;300;205,5;2;6,350\n;;;;;\nb;1.200;80;10;1;1\n"),
        (
            "a.tsv",
            "ID\tLength (cm)\tWidth\tHeight [cm]\tweight_g\tqty\n007\t40\t30\t20.55\t6350\t2\nb\t120\t8\t1\t1000\t1\n",
        ),
        (
            "a.csv",
            "item,width,depth,height,mass,seq\nb,80,1.2 m,10,1,10\n007,300,400,205.5,6.35,2\n007,300,400,205.5,6.35,9\n",
        ),
        (
            "a.json",
            '[{"id": "007", "size": [400, 300, 205.5], "weight": 6.35, "qty": 2}, {"id": "b", "l": 1200, "w": 80, "h": 10, "weight": 1}]',
        ),
    ],
)
def test_files_as_people_save_them(name, text):
    assert read(text, name)[0].boxes == CLEAN


def test_a_workbook_with_two_orders():
    book = openpyxl.Workbook()
    for row in (
        ["Week 1"],
        ["Order", "ID", "L", "W", "H"],
        ["B", "007", 1.2, 1, 1],
        ["A", 8, 1, 1, 1],
        ["B", "c", 1, 1, 1],
    ):
        book.active.append(row)
    book.save("a.xlsx")
    found = orders.read(Path("a.xlsx"), Limits().settled())
    assert [(order.id, [box.id for box in order.boxes]) for order in found] == [("B", ["007", "c"]), ("A", ["8"])]


def test_limits_and_units():
    text = "l (in),w (in),h (in),weight (lb),max load (lb),Can tip?,fragile,cog margin\n10,1,1,10,100,YES,no,0.2\n"
    assert read(text)[0].boxes == [Box(254, 25.4, 25.4, 4.5359237, tips=True, max_load=45.359237, cog_margin=0.2)]
    assert read(text, unit="inch", weight_unit="lb")[0].boxes[0].weight == 10
    sizes = [
        units.parse_bin(text, "mm")
        for text in ("120x80x200cm", "1.2 X 0.8 x 2 m", "Euro pallet", "US", "rollcontainer")
    ]
    assert sizes == [(1200, 800, 2000)] * 3 + [(1219.2, 1016, 1828.8), (800, 700, 2000)]
    assert Limits(unit="in").settled().placement_error == 0.119


HEAD = "id;length;width;height\n"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (HEAD + "a;1.200;300;200\n", [], "row 2, column 'length': 1.200 could mean 1200 or 1.2"),
        (HEAD + "a;400;300;200\nb;400;;200\n", [], "row 3, column 'width': it is empty"),
        (HEAD + "a;400;0;200\n", [], "row 2, column 'width': it must be above zero"),
        (HEAD + "a;400;300;-2\n", [], "column 'height': it must be above zero"),
        (HEAD + "a;nan;300;200\n", [], "'nan' is not a number"),
        (HEAD + "a;4 yd;300;200\n", [], "Unknown unit 'yd'"),
        (HEAD + "a;1e9;300;200\n", [], "outside the limits"),
        (HEAD + "a;400;300;200\nTotal;400;300;200\n", [], "row 3: it looks like a row of totals"),
        (HEAD, [], "lists no boxes"),
        ("l;w;h;weight (st)\n1;1;1;1\n", [], "Unknown unit 'st'"),
        ("l;w;h;qty\n1;1;1;1.5\n", [], "whole number"),
        ("l;w;h;qty\n1;1;1;1000000000\n", [], "from 1 to 50,000"),
        ("l;w;h;qty\n1;1;1;40000\n1;1;1;40000\n", [], "row 3: this passes the limit of 50,000"),
        ("l;w;h;fragile\n1;1;1;maybe\n", [], "yes or no"),
        ("order;l;w;h\nA17;1;1;1\na17;1;1;1\n", [], "row 3, column 'order': 'a17' and 'A17' hardly differ"),
        ("length;height\n1;1\n", [], "no column for: width"),
        (HEAD + "a;400;300;200\n", ["--max-weight", "500"], "has no weights"),
        ("l;w;h;weight;max load\n1;1;1;1;5\n1;1;1;;\n", [], "row 3, column 'weight'"),
        (HEAD + "a;400;300;200\n", ["--bin", "eoru"], "bin"),
        (HEAD + "a;400;300;200\n", ["--bin", "1200x800"], "three sides"),
        (HEAD + "a;400;300;200\n", ["--bin", "1200x0x9"], "Each side"),
        (HEAD + "a;400;300;200\n", ["--policy", "lowst"], "Did you mean 'lowest'"),
        (HEAD + "a;400;300;200\n", ["--buffer", "0"], "at least 1"),
        (HEAD + "a;400;300;200\n", ["--out", "order.csv"], "would overwrite the orders"),
    ],
)
def test_bad_input(cli, text, options, message):
    Path("order.csv").write_text(text)
    status, out, error = cli("pack", "order.csv", "--out", "plan.json", *options)
    assert (status, out, list(Path().iterdir())) == (2, "", [Path("order.csv")])
    assert message in error


def test_the_decimal_mark_can_be_given(cli):
    Path("order.csv").write_text(HEAD + "a;1.200;300;200\n")
    assert cli("pack", "order.csv", "--decimal", ",", "--out", "plan.json")[0] == 0
    assert 1200 in json.loads(Path("plan.json").read_text())["orders"][0]["bins"][0]["placements"][0]["size"]


@pytest.mark.parametrize(("options", "noted"), [([], True), (["--unit", "cm"], False), (["--unit", "m"], True)])
def test_sizes_in_the_wrong_unit_are_pointed_out(cli, options, noted):
    Path("order.csv").write_text(HEAD + "a;60;40;25\n")
    assert ("another unit" in cli("pack", "order.csv", *options)[2]) == noted


def test_names_stay_text_in_the_loading_list(cli):
    Path("order.csv").write_text(HEAD + "=1+1;400;300;200\n")
    cli("pack", "order.csv", "--out", "list.csv")
    assert rows("list.csv")[0]["id"] == "'=1+1"


@pytest.mark.skipif(not SHARED.exists(), reason="needs the real orders")
def test_every_real_order_packs_unedited_and_in_sequence(cli):
    files = [*(SHARED / "orders").glob("*.csv"), SHARED / "orders" / "bed-bpp-orders.json"]
    assert len(files) == 11
    for file in files:
        status, _, error = cli("pack", file, "--out", "plan.json")
        assert (
            status,
            error.replace("Compiling the geometry. This can take a minute, and only the first time.\n", ""),
        ) == (0, "")
        assert cli("verify", "plan.json")[0] == 0
        plan = json.loads(Path("plan.json").read_text())
        if file.suffix == ".csv":
            expected = [row["id"] for row in sorted(rows(file), key=lambda row: int(row["sequence"]))]
            assert [box["id"] for bin in plan["orders"][0]["bins"] for box in bin["placements"]] == expected
    assert [order["bins"][0]["size"] for order in plan["orders"]] == [[1200, 800, 2000], [800, 700, 2000]]
