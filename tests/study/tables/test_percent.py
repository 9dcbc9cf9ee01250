"""A column that its table writes in percent reads so in findings, and stays a number in JSON."""

import pytest
import xlsxwriter

import surefoot as sf

STUDY = 'kind = "ranking"\ntable = "{}"\n[criteria]\nprice = "min"\ndefects = "min"\n'


@pytest.mark.parametrize(
    ("code", "shown"), [("0.0%", "0.9%"), (10, "0.9%"), ('0.000"%"', "0.009"), (None, "0.9%")]
)
def test_figures_read_as_the_table_writes_them(tmp_path, code, shown):
    (tmp_path / "bids.csv").write_text("name,price,defects\nA,12,0.9%\nB,9,1.4%\n")
    with xlsxwriter.Workbook(tmp_path / "bids.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["name", "A", "B"])
        sheet.write_column(0, 1, ["price", 12, 9])
        sheet.write_column(
            0, 2, ["defects", 0.009, 0.014], book.add_format({"num_format": code or 0})
        )
    (path := tmp_path / "study.toml").write_text(STUDY.format("bids.xlsx" if code else "bids.csv"))
    result = sf.run(path, only="recommendation")
    assert shown in repr(result)
    reasons = result.to_dict()["recommendation"]["reasons"]
    [own] = (each for each in reasons if each["criterion"] == "defects")
    assert {own["best"], own["runner_up"]} == {0.009, 0.014}
