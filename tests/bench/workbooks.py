"""Importing a workbook, against only reading it with openpyxl."""

import datetime
import json
import random
import zipfile
from pathlib import Path

from measure import Job, cell, print_ratios, print_table, race, remove

# Debian's own interpreter is the one that has python3-openpyxl.
PYTHON = "/usr/bin/python3"
PEER = """
import openpyxl
sheet = openpyxl.load_workbook("shops.xlsx", read_only=True, data_only=True).active
print(sum(1 for row in sheet.iter_rows(min_row=2, values_only=True)))
"""
FORMATS = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{FORMATS}/spreadsheetml/2006/main"'
KINDS = f"{FORMATS}/officeDocument/2006/relationships"


def links(targets: dict[str, str]) -> str:
    each = "".join(f'<Relationship Id="{kind}" Type="{KINDS}/{kind}" Target="{target}"/>'
                   for kind, target in targets.items())
    return f'<Relationships xmlns="{FORMATS}/package/2006/relationships">{each}</Relationships>'


def write_workbook(path: str, rows: int) -> None:
    """Eight columns with shared strings, as Excel writes them. openpyxl would take too long."""
    chance = random.Random(0)
    strings: dict[str, int] = {}

    def line(number: int, values: list[object]) -> str:
        cells = []
        for column, value in zip("ABCDEFGH", values):
            kind = ""
            if isinstance(value, str):
                kind, value = ' t="s"', strings.setdefault(value, len(strings))
            elif isinstance(value, datetime.date):
                kind, value = ' s="1"', (value - datetime.date(1899, 12, 30)).days
            cells.append(f'<c r="{column}{number}"{kind}><v>{value}</v></c>')
        return f'<row r="{number}">{"".join(cells)}</row>'

    lines = [line(1, ["id", "name", "city", "size", "rating", "staff", "price", "opened"])]
    for number, key in enumerate(chance.sample(range(rows), rows), 2):
        lines.append(line(number, [
            key, f"Shop {key:x}", f"City {chance.randrange(500)}", chance.choice("SML"),
            chance.randrange(6), chance.randrange(900), chance.randrange(10**5) / 100,
            datetime.date.fromordinal(730_000 + chance.randrange(9000))]))
    parts = {"sheet.main": "workbook", "worksheet": "sheet", "sharedStrings": "sharedStrings"}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("[Content_Types].xml", f'<Types xmlns="{FORMATS}/package/2006/content-types">'
                      + "".join(f'<Override PartName="/xl/{part}.xml" ContentType="application/vnd'
                                f'.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
                                for kind, part in parts.items()) + "</Types>")
        book.writestr("_rels/.rels", links({"officeDocument": "xl/workbook.xml"}))
        book.writestr("xl/_rels/workbook.xml.rels", links(
            {"worksheet": "sheet.xml", "styles": "styles.xml",
             "sharedStrings": "sharedStrings.xml"}))
        book.writestr("xl/workbook.xml", f'<workbook {MAIN} xmlns:r="{KINDS}"><sheets><sheet '
                      'name="Shops" sheetId="1" r:id="worksheet"/></sheets></workbook>')
        book.writestr("xl/styles.xml", f'<styleSheet {MAIN}><cellStyleXfs><xf/></cellStyleXfs>'
                      '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>')
        book.writestr("xl/sheet.xml", f'<worksheet {MAIN}><dimension ref="A1:H{rows + 1}"/>'
                      f'<sheetData>{"".join(lines)}</sheetData></worksheet>')
        book.writestr("xl/sharedStrings.xml", f"<sst {MAIN}>"
                      + "".join(f"<si><t>{text}</t></si>" for text in strings) + "</sst>")


def section(build: Path, size: int, rounds: int) -> None:
    rows = size // 5
    write_workbook("shops.xlsx", rows)

    def check(name: str, out: Path) -> None:
        answer = json.loads(out.read_text())
        assert (answer["types"][0]["insert"] if name == "import" else answer) == rows, name

    jobs = race({
        "import": Job([build / "omnigraph", "import", "shops.xlsx", "--store", "book.omni",
                       "--json"], remove("book.omni*")),
        "openpyxl": Job([PYTHON, "-W", "ignore", "-c", PEER]),
    }, min(rounds, 2), check)
    print_table(f"A workbook of {rows:,} rows", ["", "Time, memory"],
                [["`import` into a new store", cell(jobs["import"])],
                 ["openpyxl, read only", cell(jobs["openpyxl"])]])
    print_ratios("Workbooks", [("`import` against openpyxl's reading",
                                jobs["import"].seconds / jobs["openpyxl"].seconds, 0.15)])
