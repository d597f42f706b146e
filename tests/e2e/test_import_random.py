"""Random tables, written by Python in random dialects and kinds of file, give the same graph."""

import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import random

import pytest
from dumps import Importer
from packing import database, tarred, workbook, zipped

NAMES = ["name", "Größe", "unit price", "a,b", 'say "x"', "2026", "x;y", "a.b", "null", "🥐"]
PIECES = ["a", "é", ",", ";", "\t", "|", '"', "\n", "\r\n", " ", "0", "NA", "'", "\\", "=", "🥐"]
DATES = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]
VALUES = {
    "Bool": lambda r: r.random() < 0.5,
    "I64": lambda r: r.randint(-2**63, 2**63 - 1) >> r.randrange(64),
    "F64": lambda r: r.randint(-10**6, 10**6) + r.choice([0.5, 0.25, 0.0625]),
    "Date": lambda r: datetime.date.fromordinal(r.randint(400_000, 800_000)),
    "String": lambda r: "x" + "".join(r.choices(PIECES, k=r.randrange(6))),
}


def random_table(chance):
    """The first row has no null, so that every column shows its type."""
    columns = {name: chance.choice(list(VALUES))
               for name in chance.sample(NAMES, chance.randint(2, 6))}
    return [{"id": n, **{name: VALUES[type](chance) if n == 0 or chance.random() < 0.8 else None
                         for name, type in columns.items()}} for n in range(chance.randint(1, 30))]


def as_csv(chance, rows):
    mark, date, comma = chance.choice(",;\t|"), chance.choice(DATES), chance.random() < 0.5

    def spell(value):
        if isinstance(value, bool):
            return chance.choice([str.lower, str.upper, str])(str(value))
        if isinstance(value, float):
            return repr(value).replace(".", "," if mark == ";" and comma else ".")
        return value.strftime(date) if isinstance(value, datetime.date) else value

    out = io.StringIO()
    # This writer quotes only the line ends that it uses itself.
    end = chance.choice(["\r\n", "\n", "\r"])
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]) if end == "\r\n" else csv.QUOTE_ALL
    writer = csv.writer(out, delimiter=mark, lineterminator=end, quoting=quoting)
    names = chance.sample(list(rows[0]), len(rows[0]))
    writer.writerow(names)
    for row in chance.sample(rows, len(rows)):
        writer.writerow([spell(row[name]) for name in names])
        out.write(chance.choice(["", "", "", end, mark * 2 + end]))
    return "t.csv", chance.choice(["", "\ufeff"]) + out.getvalue()


def as_json(chance, rows):
    rows = [{name: value for name, value in chance.sample(list(row.items()), len(row))
             if value is not None or chance.random() < 0.5} for row in rows]
    options = {"default": str, "ensure_ascii": chance.random() < 0.5}
    if chance.random() < 0.3:
        return "t.jsonl", "".join(json.dumps(row, **options) + "\n" for row in rows)
    return as_document(chance, rows, len(rows), **options)


def as_document(chance, items, count, **options):
    """The place of the rows is kept, so it depends on the table alone."""
    document = {"count": count, "rows": items} if count % 2 else items
    return "t.json", json.dumps(document, indent=chance.choice([None, 1]), **options)


def as_arrays(chance, rows):
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    return as_document(chance, table, len(rows), default=str)


def as_workbook(chance, rows):
    def spell(value):
        # This writer leaves it to its caller to protect a carriage return.
        return value.replace("\r", "_x000D_") if isinstance(value, str) else value

    margin = [None] * chance.randrange(3)
    table = [list(rows[0]), *(map(spell, row.values()) for row in rows)]
    return "t.xlsx", workbook({"T": [[]] * chance.randrange(3) + [[*margin, *r] for r in table]})


def as_database(chance, rows):
    def spell(value):
        return str(value) if isinstance(value, (bool, datetime.date)) else value

    names = ", ".join('"' + name.replace('"', '""') + '"' for name in rows[0])
    return "t.db", database(f"CREATE TABLE t ({names}, PRIMARY KEY (id))",
                            f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})",
                            [[spell(value) for value in row.values()] for row in rows])


def packed(chance, name, content):
    data = content.encode() if isinstance(content, str) else content
    archive = chance.choice([None, None, None, zipped, tarred])
    if archive:
        name, data = "t.pack", archive({f"dump/{name}": data, "README": "Hello"})
    return name, chance.choice([bytes, bytes, gzip.compress, lzma.compress, bz2.compress])(data)


@pytest.mark.parametrize("seed", range(40))
def test_any_dialect_gives_the_same_graph_and_an_export_is_no_change(tmp_path, seed):
    chance = random.Random(seed)
    rows, graph = random_table(chance), Importer(tmp_path)
    # A spreadsheet has no dates before 1900, and rounds integers of over 15 digits.
    for row in rows if seed % 2 else []:
        for name, value in row.items():
            if isinstance(value, datetime.date):
                row[name] = max(value, datetime.date(1900, 1, 1))
            elif type(value) is int:
                row[name] = value % 10**15
    kinds = [as_csv, as_json, as_arrays, as_database] + [as_workbook] * 3 * (seed % 2)
    wanted = {str(row["id"]): json.loads(json.dumps(row, default=str)) for row in rows}
    for turn in range(4):
        name, text = (as_csv if turn == 0 else chance.choice(kinds))(chance, rows)
        name, data = packed(chance, name, text)
        result = graph.take(data, name=name)
        assert turn == 0 or (result["counts"], result["steps"]) == ((0, 0, 0), []), text
    assert graph.rows() == wanted
    exported = graph.run("export", "--type", "T", "--format", "csv", "--raw", encoding=None).stdout
    assert graph.take(exported)["counts"] == (0, 0, 0)


def test_rows_that_span_the_pieces_of_a_long_file(new):
    chance = random.Random(0)
    texts = ["x" + "".join(chance.choices(PIECES, k=chance.choice([5, 500, 5000])))
             for _ in range(600)]
    out = io.StringIO()
    csv.writer(out).writerows([("id", "text"),
                               *((f"k{n:03}", text) for n, text in enumerate(texts))])
    new.run("import", "-", "--type", "T", "--quote", '"', input=out.getvalue().encode(),
            encoding=None)
    assert new.column("text") == texts
    rows = [{"id": f"k{n:03}", "text": text} for n, text in enumerate(texts)]
    assert new.take(json.dumps(rows), name="t.json")["counts"] == (0, 0, 0)
