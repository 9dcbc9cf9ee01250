"""Files as people save them give the numbers of a clean file, or a message that names the cell."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from surefoot import InputError, LimitError
from surefoot.study.files.document import Study
from surefoot.study.tables import reading
from surefoot.study.tables.formats import markup

CLEAN = "name,price,fuel\nCitroën,32100,7.65\nGolf,39150,-9.6\nBMW 520,68593,1234.5\n"
NAMES, NUMBERS = ["Citroën", "Golf", "BMW 520"], [[32100, 7.65], [39150, -9.6], [68593, 1234.5]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def assert_clean(table):
    assert table.names() == NAMES
    assert table.numbers(["price", "fuel"]).tolist() == NUMBERS


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": f"Cars, as tested in May\nAuthor,Lee\n\n{CLEAN}",
    "padded title": f"sep=;\nCars;;\n;;\n{EUROPEAN}",
    "trailing delimiter": CLEAN.replace("-9.6", "-9.6,"),
    "rows of unseen marks": f"\u200b\n{CLEAN}\u2003,\n",
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "stray spaces and case": CLEAN.replace(",", " , ").replace("price", "PRICE"),
    "decomposed accent": CLEAN.replace("ë", "e\u0308"),
    "unnamed first column": CLEAN.removeprefix("name"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "thousands": CLEAN.replace("32100", '"32,100"').replace("39150", '"39,150"'),
    "thousands dots": EUROPEAN.replace("32100", "32.100").replace("39150", "39.150"),
    "currency": EUROPEAN.replace("32100", "32\xa0100 €").replace("-", "\u2212"),
    "accounting": CLEAN.replace("-9.6", "(9.6)"),
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
}


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_reads_alike(read, way):
    assert_clean(read(SAVED[way]))


def test_it_says_how_it_read_and_can_be_overridden(read):
    how = read(f"Cars\n\n{EUROPEAN}".encode("cp1252")).how_read()
    assert (how["encoding"], how["delimiter"], how["decimal"]) == ("cp1252", ";", ",")
    assert (how["header"], how["rows"]) == (3, 3)
    table = read(
        "x;y;z\nk;n;v\n1;Łódź;1,234\n".encode("cp1250"),
        encoding="cp1250",
        header=2,
        id="n",
        decimal=",",
    )
    assert (table.names(), table.numbers(["v"]).item()) == (["Łódź"], 1.234)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ('"1,234"', "is ambiguous"),
        ("", "empty"),
        ("n/a", "not a number"),
        ("nan", "not a number"),
        ("1e999", "not a number"),
        ("1_000", "not a number"),
        ("5%", "same unit"),
    ],
)
def test_a_bad_cell_is_named(read, cell, words):
    with pytest.raises(InputError, match=rf"t.csv, row 3 \(Golf\), column 'fuel': .*{words}"):
        read(CLEAN.replace("-9.6", cell)).numbers(["price", "fuel"])


@pytest.mark.parametrize("cell", ["1,234", "1.234"])
def test_without_evidence_semicolon_files_are_ambiguous(read, cell):
    with pytest.raises(InputError, match="ambiguous"):
        read(f"id;a\nA;{cell}\nB;7\n").numbers(["a"])


def test_a_late_decimal_comma_is_not_missed(read):
    table = read("id;a\n" + "".join(f"r{row};1\n" for row in range(200)) + "z;2,5\n")
    assert table.numbers(["a"])[-1, 0] == 2.5


def test_one_column_of_decimal_commas(read):
    table = read("wind\n0,5\n3\n\n-1,25\n")
    assert table.numbers(["wind"]).ravel().tolist() == [0.5, 3, -1.25]
    assert "skipped 1 empty row" in table.warnings[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("39150", "39,150"), r"row 3 \(Golf\) has 4 cells"),
        ("name,price,notes\nA,1,\nB,39,150,\nC,2,x\n", r"row 3 \(B\) has 4 cells"),
        (CLEAN.replace("BMW 520", " golf"), "row 4.*duplicate of the name in row 3"),
        (CLEAN.replace("Golf", ""), "row 3.*name is missing"),
        (CLEAN.replace("Golf", '"Golf'), "row 3 opens a quote"),
        (CLEAN.replace("fuel", "price"), "both named"),
        (CLEAN.replace("price", "prise"), "Did you mean 'prise'"),
        (f"{CLEAN}Total,139843,1232.55\n", "sums up"),
        ("name,price\n", "no rows"),
        ("", "empty"),
    ],
)
def test_a_broken_table_is_refused(read, text, words):
    with pytest.raises(InputError, match=words):
        table = read(text)
        table.names()
        table.numbers(["price"])


def test_a_company_named_total_is_an_alternative(read):
    assert len(read(f"{CLEAN}Total,5,5\n").numbers(["price", "fuel"])) == 4


def test_workbook_with_a_cover_and_a_title(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Cover").write(0, 0, "Tender")
        sheet = book.add_worksheet("2026")
        sheet.write(0, 1, "Bids")
        sheet.write_row(2, 1, ["Name", " Price", "Fuel"])
        for row, (name, numbers) in enumerate(zip(NAMES, NUMBERS, strict=True)):
            sheet.write_row(4 + row, 1, [name, numbers[0], str(numbers[1]).replace(".", ",")])
    assert_clean(read(None, "t.xlsx"))
    assert read(None, "t.xlsx", sheet=2026).how_read()["header"] == 3
    with pytest.raises(InputError, match=r"no sheet '2025'. Did you mean '2026'"):
        read(None, "t.xlsx", sheet="2025")


def test_a_row_of_formula_errors_is_not_skipped_as_empty(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in ((0, ["price", "fuel"]), (1, [1, 2]), (3, [3, 4])):
            sheet.write_row(row, 0, cells)
        for column in range(2):
            sheet.write_formula(2, column, "=NA()", value="#N/A")
    with pytest.raises(InputError, match=r"row 3.*'#N/A' is not a number"):
        read(None, "t.xlsx").numbers(["price", "fuel"])


def test_open_document(read):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string" office:string-value="{value}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = [["name", "price", "fuel"], *([n, *v] for n, v in zip(NAMES, NUMBERS, strict=True))]
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    padding = '<table:table-row table:number-rows-repeated="1000000">{}</table:table-row>'
    wide = '<table:table-cell table:number-columns-repeated="90" {}/>'
    assert_clean(read(open_document(body + padding.format(wide.format(""))), "t.ods"))
    full = padding.format(wide.format('office:value-type="float" office:value="1"'))
    with pytest.raises(LimitError, match="cells in the sheets"):
        read(open_document(body + full), "t.ods")


def test_open_document_percentages(read):
    def cell(kind, value, more=""):
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}"{more}/>'

    text = '<table:table-cell office:value-type="string" office:string-value="{}"/>'.format
    twice = ' table:number-columns-repeated="2"'
    rows = [
        "".join(map(text, ["name", "price", "fee", "late", "lost"])),
        text("A") + cell("float", 0.5, twice) + cell("percentage", 0.009, twice),
        text("B") + cell("float", 0.2, twice) + cell("percentage", 0.02) + cell("percentage", 1),
    ]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    table = read(open_document(body), "t.ods")
    assert [table.in_percent(place) for place in range(1, 5)] == [False, False, True, True]
    assert table.numbers(["late", "lost"]).tolist() == [[0.009, 0.009], [0.02, 1]]


def open_document(rows):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    return data.getvalue()


def test_parquet_and_npy(read, tmp_path):
    pd.DataFrame({"a": [1, 2], "b": [0.5, None]}).to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "t.npy", NUMBERS)
    assert read(None, "t.npy").numbers(["c0", "c1"]).tolist() == NUMBERS
    assert read(None, "t.parquet").numbers(["A"]).tolist() == [[1], [2]]
    with pytest.raises(InputError, match="row 2, column 'b'"):
        read(None, "t.parquet").numbers(["b"])
    np.save(tmp_path / "t.npy", np.array([{}], dtype=object))
    with pytest.raises(InputError, match="not an array of numbers"):
        read(None, "t.npy")


@pytest.mark.parametrize("ending", ["csv", "xlsx", "xls", "ods", "npy", "parquet"])
def test_random_bytes_give_our_own_error(read, ending):
    rng = np.random.default_rng(0)
    for size in (0, 3, 40, 900):
        with pytest.raises(InputError):
            read(rng.bytes(size), f"t.{ending}").numbers(["price"])


def test_limits(read, tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["a", 1])
        book.worksheets()[0].write(1_000_000, 90, 1)
    with pytest.raises(LimitError, match="cells in the sheet"):
        read(None, "far.xlsx")
    monkeypatch.setattr(markup, "MOST_UNPACKED_BYTES", 1_000)
    with pytest.raises(LimitError, match="unpacked"):
        read(None, "far.xlsx")
    monkeypatch.setattr(reading, "MOST_TABLE_BYTES", 10)
    with pytest.raises(LimitError, match="bytes of table"):
        read(CLEAN)


BIDS = "name,price,score\nA,10,7\nB,20,8\nC,30,3\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{BIDS}Summe,60,18",
        f"{BIDS}Total (3 bids),60,6",
        f"{BIDS}Total,60,18\nAverage,20,6",
        f"{BIDS}Min,10,3\nMax,30,8",
        BIDS.replace("A,", "Total,60,18\nA,"),
    ],
)
def test_rows_about_the_entries_are_refused(read, text):
    with pytest.raises(InputError, match=r"row \d .*sums up"):
        read(text).numbers(["price", "score"])


def test_only_a_sum_stops_the_run_under_any_name(read):
    for last in ("Max,30,8", "Media Markt,16.25,9"):
        table = read(f"{BIDS}D,5,2\n{last}")
        assert (len(table.numbers(["price", "score"])), table.warnings) == (5, [])
    text = f"{BIDS}D,5,2\nYhteensä,65,20"
    with pytest.raises(InputError, match=r"row 6 .*sums up.*skip = \[6\].*keep = \[6\]"):
        read(text).numbers(["price", "score"])
    assert len(read(text, skip=[6]).numbers(["price", "score"])) == 4
    assert len(read(text, keep=[6]).numbers(["price", "score"])) == 5


@pytest.mark.parametrize("text", ["id;a\n1.1;1.200\n1.2;950", "id\ta\nA\t1.200\nB\t950"])
def test_a_thousands_dot_is_not_taken_for_a_decimal_point(read, text):
    with pytest.raises(InputError, match="ambiguous"):
        read(text).numbers(["a"])
    assert read("id\ta\nA\t1.200\nB\t2").numbers(["a"]).tolist() == [[1.2], [2]]


def test_the_sheet_with_the_wanted_columns_wins(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for sheet, heading in (("cover", "year"), ("2025", "price"), ("2026", "price")):
            book.add_worksheet(sheet).write_column(0, 0, [heading, 1, 2])
    table = Study(tmp_path / "s.toml", 'kind = "ranking"').table("t.xlsx", wanted=["Price"])
    assert table.how_read()["sheet"] == "2025"
    assert "'2026' has the same columns" in table.warnings[0]


def test_a_first_row_of_data_is_not_lost_as_a_header(read):
    for text in ("1.5,7\n2,3\n4,4", "A,10,7\nB,20,8", "3\n4\n5"):
        with pytest.raises(InputError, match="row 1 holds numbers"):
            read(text)
    assert read("3\n4\n5", header=1).columns == ["3"]
    assert read("land,2020,2021\nA,5,9\nB,1,1").columns == ["land", "2020", "2021"]
