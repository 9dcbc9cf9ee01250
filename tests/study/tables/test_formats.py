"""What workbooks and Parquet files hold beside their values."""

import io
import re
import struct
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from surefoot import InputError
from tests.study.tables.test_reading import open_document

COLUMNS = ["fee", "size"]
# Written by xlwt, LibreOffice and pyxlsbwriter.
WORKBOOKS = Path(__file__).with_name("workbooks")


def workbook(change, edit=lambda xml: xml):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        book.add_worksheet("Cover")
        sheet = book.add_worksheet("R&D")
        for row, cells in enumerate([["id", *COLUMNS], ["A", 10, 1], ["B", 20, 2], ["C", 35, 4]]):
            sheet.write_row(row, 0, cells)
        change(sheet, lambda code: book.add_format({"num_format": code}))
    return with_edit(data, edit)


def with_edit(file, edit):
    edited = io.BytesIO()
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(edited, "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)))
    return edited.getvalue()


def without_values(xml):
    return re.sub(rb"</f><v>0</v>", b"</f><v/>", xml)


def as_excel_saves(xml):
    return xml.replace(b' fullCalcOnLoad="1"', b"")


@pytest.mark.parametrize("edit", [lambda xml: xml, without_values])
@pytest.mark.parametrize(("row", "cells"), [(2, ["B", 20, "=B3"]), (4, ['="D"', "=B2", "=C2"])])
def test_a_formula_that_was_never_computed_is_refused(read, edit, row, cells):
    table = read(workbook(lambda sheet, _: sheet.write_row(row, 0, cells), edit), "t.xlsx")
    with pytest.raises(InputError, match=rf"row {row + 1}.*never been computed. Open.*save"):
        table.numbers(COLUMNS)


def test_a_stand_in_zero_is_refused_beside_computed_formulas(read):
    def given(sheet, _):
        sheet.write_formula(1, 2, "=B2-5")
        sheet.write_formula(2, 2, "=B3-5", value=15)

    with pytest.raises(InputError, match=r"row 2 \(A\), column 'size'.*never been computed"):
        read(workbook(given), "t.xlsx").numbers(["size"])


def test_a_computed_zero_and_an_unused_formula_are_fine(read):
    def given(sheet, _):
        sheet.write_formula(2, 2, "=B3-10", value=10)
        sheet.write_formula(2, 3, "=B3")

    assert read(workbook(given), "t.xlsx").numbers(["size"]).ravel().tolist() == [1, 10, 4]
    saved = workbook(lambda sheet, _: sheet.write(1, 2, "=B2-10"), as_excel_saves)
    assert read(saved, "t.xlsx").numbers(["size"])[0] == 0


@pytest.mark.parametrize("days", [1e9, 1e12, -1e18])
def test_a_huge_duration_elsewhere_does_no_harm(read, days):
    data = workbook(lambda sheet, style: sheet.write(1, 4, days, style("[h]:mm")))
    assert read(data, "t.xlsx").numbers(COLUMNS).tolist() == [[10, 1], [20, 2], [35, 4]]


def test_durations_are_seconds(read):
    data = workbook(lambda sheet, style: sheet.write_column(1, 2, [0.5, 1, 2], style("[h]:mm")))
    assert read(data, "t.xlsx").numbers(["size"]).ravel().tolist() == [43_200, 86_400, 172_800]


def test_hidden_rows_are_included_and_named(read):
    data = workbook(lambda sheet, _: sheet.set_row(2, options={"hidden": True}))
    table = read(data, "t.xlsx")
    assert (table.names(), "1 hidden row included: 3" in table.warnings[0]) == (list("ABC"), True)
    assert read(data, "t.xlsx", skip=[3]).warnings == []


@pytest.mark.parametrize(
    ("inside", "words"),
    [
        ('office:value-type="float" office:value="0"><text:p>#DIV/0!</text:p>', "'#DIV/0!'"),
        (">", "never been computed"),
    ],
)
def test_open_document_formulas(read, inside, words):
    def row(cell, attributes=""):
        cell = f"<table:table-cell {cell}</table:table-cell>"
        return f"<table:table-row{attributes}>{cell}</table:table-row>"

    number = 'office:value-type="float" office:value="3">'
    rows = row('office:value-type="string" office:string-value="fee">') + row(number)
    rows += row(number, ' table:visibility="filter"') + row(f'table:formula="of:=1/0" {inside}')
    table = read(open_document(rows), "t.ods")
    assert "hidden row included: 3" in table.warnings[0]
    with pytest.raises(InputError, match=f"row 4.*{words}"):
        table.numbers(["fee"])


def test_an_xls_workbook_shows_its_hidden_rows_and_uncomputed_formulas(read):
    table = read((WORKBOOKS / "uncomputed.xls").read_bytes(), "t.xls")
    assert "1 hidden row included: 3" in table.warnings[0]
    with pytest.raises(InputError, match=r"row 5 \(D\), column 'fee'.*never been computed"):
        table.numbers(COLUMNS)


def test_a_computed_zero_in_an_xls_workbook_is_fine(read):
    table = read((WORKBOOKS / "computed.xls").read_bytes(), "t.xls")
    assert "1 hidden row included: 4" in table.warnings[0]
    assert table.numbers(["size"]).ravel().tolist() == [2, 0, 7]


def hidden_row_and_formula(data):
    """Hides row 2, and puts the formula `=0` in place of the 4.5 in row 3."""
    row = struct.pack("<IIH", 1, 0, 300)
    cell = struct.pack("<II", 2, 0)
    formula = cell + struct.pack("<dHIBHI", 0, 0, 3, 0x1E, 0, 0)
    number = b"\x05\x10" + cell + struct.pack("<d", 4.5)
    data = data.replace(number, bytes([9, len(formula)]) + formula)
    return data.replace(row + b"\0\0", row + b"\0\x10")


@pytest.mark.parametrize("computed", [True, False])
def test_an_xlsb_workbook_shows_them_too(read, computed):
    def edit(data):
        flags = b"\x01\0\0\0%c\0"
        return hidden_row_and_formula(data).replace(flags % 0x6A, flags % (0x6B - computed))

    table = read(with_edit(WORKBOOKS / "plain.xlsb", edit), "t.xlsb")
    assert "1 hidden row included: 2" in table.warnings[0]
    if computed:
        assert table.numbers(["size"]).ravel().tolist() == [2, 0]
    else:
        with pytest.raises(InputError, match=r"row 3 \(B\).*never been computed"):
            table.numbers(["size"])


def test_nulls_in_a_dictionary_column_stay_gaps(read, tmp_path):
    grades, sizes = pd.Categorical(["low", None, "top"]), pd.Categorical([1, None, 5])
    pd.DataFrame({"grade": grades, "size": sizes}).to_parquet(tmp_path / "t.parquet")
    assert read(None, "t.parquet").words("grade") == ["low", "", "top"]
    with pytest.raises(InputError, match="row 2, column 'size'"):
        read(None, "t.parquet").numbers(["size"])
