"""Archives, workbooks, databases, folders and converted files."""

import bz2
import datetime
import gzip
import json
import lzma
import re
import shlex
import sqlite3
import zlib

import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from packing import database, repacked, tarred, workbook, zipped, zstd
from postgres import cluster  # noqa: F401
from test_recipes import recipe, shell

STOPS = "stop_id,name\ns1,Mill\ns2,Café\n"
FEED = {"feed/stops.txt": STOPS, "feed/routes.txt": "route_id,n\nr1,7\n",
        "README.txt": 'A "feed', "__MACOSX/feed/._stops.txt": b"\0\5", "map.png": b"\x89PNG"}
FEED_GRAPH = {"Stops": [{"stop_id": "s1", "name": "Mill"}, {"stop_id": "s2", "name": "Café"}],
              "Routes": [{"route_id": "r1", "n": 7}]}
SHEET = "xl/worksheets/sheet1.xml"


def by_type(graph):
    types = {}
    for line in graph.export():
        types.setdefault(line["type"], []).append(line["data"])
    return types


def write_folder(graph, name, members):
    for path, content in members.items():
        (graph.folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        graph.write(f"{name}/{path}", content)
    return name


PACKERS = {"gz": gzip.compress, "xz": lzma.compress, "bz2": bz2.compress, "zst": zstd}


@pytest.mark.parametrize("ending", PACKERS)
def test_a_compressed_file_is_read_whole_or_not_at_all(new, ending):
    text = "id,v\n" + "".join(f"{n},{zlib.crc32(bytes(n))}\n" for n in range(300))
    packed, name = PACKERS[ending](text.encode()), f"t.csv.{ending}"
    assert "nothing was written" in new.refuse(packed[:-3], name=name)
    for place in (len(packed) // 2, len(packed) - 2):
        flipped = packed[:place] + bytes([packed[place] ^ 16]) + packed[place + 1:]
        assert "fetch the file again" in new.refuse(flipped, name=name)
    new.take(text)
    assert new.take(packed, name=name)["counts"] == (0, 0, 0)
    assert new.take(packed + PACKERS[ending](b"300,1\n"), name=name)["counts"] == (1, 0, 0)


@pytest.mark.parametrize("name, content", [
    ("gtfs.zip", zipped(FEED)), ("gtfs.tar", tarred(FEED)), ("dump", lzma.compress(tarred(FEED))),
    ("gtfs.tgz", gzip.compress(tarred(FEED))), ("gtfs", None)], ids=lambda value: str(value)[:8])
def test_the_tables_of_an_archive_or_a_folder_are_one_commit(new, name, content):
    name = new.write(name, content) if content else write_folder(new, name, FEED)
    done = new.run("import", name, "--json")
    assert (by_type(new), done.stderr) == (FEED_GRAPH, "")
    assert json.loads(done.stdout)["commit"]
    again = json.loads(new.run("import", name, "--json").stdout)["types"]
    assert [one["insert"] + one["update"] + one["delete"] for one in again] == [0, 0]


def test_an_archive_that_is_cut_or_damaged_gives_no_table(new):
    members = {"stops.txt": STOPS, "routes.txt": "route_id\nr1\n"}
    whole = zipped(members)
    assert "cut off" in new.refuse(whole[:whole.index(b"PK\3\4", 4)], name="t.zip")
    assert "cut off" in new.refuse(tarred(members)[:1024], name="t.tar")
    checksum = zlib.crc32(STOPS.encode()).to_bytes(4, "little")
    assert "CRC" in new.refuse(whole.replace(checksum, b"1234"), name="t.zip")
    assert "holds no table" in new.refuse(zipped({"a.pdf": "x"}), name="t.zip")


def test_the_names_in_an_archive_are_never_paths(new):
    outside = new.folder / "outside"
    (new.folder / "inner").mkdir()
    members = {"../up.csv": STOPS, f"{outside}/root.csv": STOPS, "größe/stops.csv": STOPS}
    for name, pack in {"t.zip": zipped, "t.tar": tarred}.items():
        new.run("import", new.write(f"inner/{name}", pack(members)))
    assert sorted(by_type(new)) == ["Root", "Stops", "Up"]
    assert not outside.exists() and list(new.folder.rglob("*.csv")) == []


def test_a_table_that_cannot_be_read_can_be_left_out(new):
    archive = zipped({"stops.txt": STOPS, "notes.txt": "",
                      "book.xlsx": workbook({"Extra": [["a"]]})})
    assert re.search(r"t\.zip/notes\.txt is empty(.|\n)*--table", new.refuse(archive, name="t.zip"))
    assert "did you mean 'stops'" in new.refuse(archive, "--table", "stop", name="t.zip")
    new.take(archive, "--table", "stops", name="t.zip")
    assert list(by_type(new)) == ["Stops"]


@pytest.mark.parametrize("in_1904", [False, True])
def test_the_cells_of_a_sheet_give_their_values(new, in_1904):
    def edit(book):
        if in_1904:
            book.epoch = CALENDAR_MAC_1904
        for cell in book["Shops"]["D"]:
            cell.number_format = "00000"

    day = datetime.date(2026, 3, 1)
    shops = [["Shops in March"], [], [None, "id", "day", "zip", "price", "open", "at", "code"],
             [None, 1, day, 417, 3.1, True, datetime.datetime(2026, 3, 1, 8, 30), "12"],
             [None, 2, None, 12345, "NA", False]]
    book = workbook({"Shops": shops, "Empty": [], "Stops": [["id"], ["a"]]}, edit)
    new.take(book, name="report.xlsx")
    assert by_type(new) == {"Stops": [{"id": "a"}], "Shops": [
        {"id": 1, "day": "2026-03-01", "zip": "00417", "price": 3.1, "open": True,
         "at": "2026-03-01 08:30:00", "code": "12"},
        {"id": 2, "day": None, "zip": "12345", "price": None, "open": False, "at": None,
         "code": None}]}
    assert new.type_of("day") == "Date"


def test_a_sheet_is_picked_and_its_faults_name_its_rows(new):
    book = workbook({"Notes": [["Made", "=1+1"]],
                     "Sales": [["id", "text"], [1, "a\nb"], [2, "c"], ["Total", "d"]]})
    assert "--sheet" in new.refuse(book, name="t.xlsx")
    assert "row 4 of t.xlsx/Sales" in new.refuse(book, "--sheet", "Sales", name="t.xlsx")
    new.take(book, "--sheet", "Sales", "--skip-last", 1, name="t.xlsx")
    assert by_type(new) == {"Sales": [{"id": 1, "text": "a\nb"}, {"id": 2, "text": "c"}]}


def test_a_lone_sheet_that_nobody_named_goes_by_its_file(new):
    new.take(workbook({"Sheet1": [["id"], [1]]}), name="shops-2026-03-01.xlsx")
    assert list(by_type(new)) == ["Shops"]


def test_a_damaged_workbook_gives_no_table(new):
    book = workbook({"A": [["id"], [1]], "B": [["id"], [1]]})
    for content, cause in [(None, "lacks its sheet 'A'"), ("<worksheet><sheetData>", "damaged"),
                           ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "DOCTYPE")]:
        assert cause in new.refuse(repacked(book, {SHEET: content}), name="t.xlsx")


SHOP_DATABASE = """
    CREATE TABLE "order ""lines" (n INTEGER, shop TEXT, note TEXT, price REAL, picture BLOB,
                                  PRIMARY KEY (shop, n));
    INSERT INTO "order ""lines" VALUES (1, '007', '', 2, x'6869'), (2, '007', NULL, 3, NULL);
    CREATE TABLE words (id INTEGER PRIMARY KEY AUTOINCREMENT, word);
    INSERT INTO words VALUES (5, 'NA');
    CREATE VIEW seen AS SELECT 1 AS id; CREATE VIRTUAL TABLE found USING fts5(word);"""


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_each_table_of_a_database_has_its_key_and_its_types(new, pack):
    new.take(pack(database(SHOP_DATABASE)), name="shop.db")
    assert by_type(new) == {"Words": [{"id": 5, "word": "NA"}], "OrderLines": [
        {"n": 1, "shop": "007", "note": "", "price": 2.0, "picture": "base64:aGk="},
        {"n": 2, "shop": "007", "note": None, "price": 3.0, "picture": None}]}
    assert "@key(n, shop)" in new.schema() and new.type_of("price") == "F64"


def test_a_database_in_use_is_read_as_of_its_last_commit_and_left_as_it_was(new):
    writer = sqlite3.connect(new.folder / "live?.db", isolation_level=None)
    writer.executescript("""PRAGMA journal_mode = wal; CREATE TABLE t (id PRIMARY KEY);
        CREATE TABLE u (id); INSERT INTO t VALUES (1); BEGIN; INSERT INTO t VALUES (2);""")
    new.run("import", "live?.db", "--table", "t")
    assert by_type(new) == {"T": [{"id": 1}]}
    writer.execute("COMMIT")
    writer.close()
    new.run("import", "live?.db", "--table", "t")
    assert new.column("id") == [1, 2]
    assert [path.name for path in new.folder.glob("live*")] == ["live?.db"]
    assert "malformed" in new.refuse(database(SHOP_DATABASE)[:5000], name="t.db")


def test_each_file_of_a_folder_may_be_one_row(new):
    files = {"a.json": '{\n"id": 1,\n"tags": [{"x": 1}]}', "b/c.json": '{"id": 1}', "n.csv": STOPS}
    new.run("import", write_folder(new, "people", files), "--file-per-row")
    assert new.rows() == {"a.json": {"file": "a.json", "id": 1, "tags": [{"x": 1}]},
                          "b/c.json": {"file": "b/c.json", "id": 1, "tags": None}}
    assert new.take(zipped(files), "--file-per-row", name="people.zip")["counts"] == (0, 0, 0)
    for content in ("[1]", '{"id": 1}{"id": 2}', '{"id": "a\nb"}', "{"):
        new.write("people/d.json", content)
        assert "people/d.json" in new.run("import", "people", "--file-per-row", code=1).stderr


def test_a_converter_is_never_kept_and_its_failure_is_an_error(new):
    for command, cause in [("cat; exit 3", "exit code 3"), ("true", "is empty after --convert"),
                           ("cat; kill $$", "signal 15")]:
        assert cause in new.refuse(STOPS, "--convert", command)
    new.take(STOPS, "--convert", "sed s/Mill/Inn/")
    assert new.column("name") == ["Inn", "Café"] and "Inn" not in new.schema()
    assert new.take(STOPS)["counts"] == (0, 1, 0)


def parquet(graph):
    shell(graph, "duckdb -c \"COPY (SELECT 1 AS id, '007' AS v) TO 'made.parquet'\"")
    return (graph.folder / "made.parquet").read_bytes()


@pytest.mark.parametrize("name, make", [
    ("t.yaml", lambda graph: "- id: 1\n  v: '007'\n"),
    ("t.toml", lambda graph: "[[rows]]\nid = 1\nv = '007'\n"),
    ("t.csv", lambda graph: "<l><r><id>1</id><v>007</v></r><r><id>2</id></r></l>"),
    ("t.parquet", parquet)], ids=["yaml", "toml", "xml", "parquet"])
def test_another_kind_is_refused_with_a_line_that_reads_it(new, name, make):
    content = make(new)
    flag = re.search(r"--convert .*", new.refuse(content, name=name))[0]
    new.take(content, *shlex.split(flag), name=name)
    assert new.column("v")[0] == "007"


def test_input_overrides_a_name_and_a_first_bracket(new):
    assert "HTML" in new.refuse("<!DOCTYPE html>", "--input", "csv")
    new.take("<id>,v\na,1\n", "--input", "csv", name="t.xml")
    assert new.rows() == {"a": {"<id>": "a", "v": 1}}


def test_the_line_for_postgresql_keeps_the_types(new, cluster):  # noqa: F811
    cluster.psql("""CREATE TABLE customers (id int, zip text, note text, vip bool, since date,
                                            seen timestamptz, tags text[]);
        INSERT INTO customers VALUES (1, '12345', '', true, '2026-03-01', '2026-03-01 8:00Z',
                                      '{a}'),
                                     (2, NULL, E'a\\\\b\\n', NULL, NULL, NULL, NULL)""")
    shell(new, recipe("A PostgreSQL table", "docs/files.md"), DATABASE=cluster.url)
    assert [new.type_of(name) for name in ("id", "zip", "vip", "since", "seen", "tags")] == [
        "I64", "String", "Bool", "Date", "DateTime", "Json"]
    assert new.column("note") == ["", "a\\b\n"]


def repeated_gzip(start, block, count):
    return gzip.compress(start) + gzip.compress(block) * count


def with_part(part, content):
    return repacked(workbook({"A": [["id"], ["x"]]}), {part: content})


def shared_text_on_each_row():
    book = with_part("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 2**20}</t></si></sst>")
    rows = '<row><c t="s"><v>0</v></c></row>' * 5000
    return repacked(book, {SHEET: f"<w><sheetData>{rows}</sheetData></w>"})


def xz_with_a_dictionary_of_1_gib():
    packed = bytearray(lzma.compress(b"id\n1\n", preset=0))
    packed[16] = 36  # In the first block's header, which ends in its checksum.
    packed[20:24] = zlib.crc32(packed[12:20]).to_bytes(4, "little")
    assert lzma.decompress(packed) == b"id\n1\n"
    return bytes(packed)


@pytest.mark.parametrize("resource, name, make", [
    ("row_bytes", "t.csv.gz", lambda: repeated_gzip(b"id\n", b"x" * 2**24, 256)),
    ("unpacked_bytes", "t.csv.gz", lambda: repeated_gzip(b"id\n", b"x\n" * 2**21, 1024)),
    ("unpacked_bytes", "t.xlsx", shared_text_on_each_row),
    ("markup_bytes", "t.xlsx", lambda: with_part(SHEET, "<a>" * 10**6)),
    ("shared_string_bytes", "t.xlsx",
     lambda: with_part("xl/sharedStrings.xml", "<s>" + f"<si><t>{chr(34) * 2**22}</t></si>" * 17)),
    ("tables", "t.zip", lambda: zipped({f"{n}.csv": "id\n" for n in range(501)})),
    ("members", "t.tar.gz", lambda: repeated_gzip(b"", tarred({"a": ""})[:512] * 1001, 100)),
    ("dictionary_bytes", "t.csv.xz", xz_with_a_dictionary_of_1_gib),
    ("packings", "t.gz", lambda: zstd(zstd(zstd(zstd(zstd(b"id\n")))))),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_limit_holds_while_unpacking(new, resource, name, make):
    assert f"limit exceeded for {resource}:" in new.refuse(make(), name=name)
