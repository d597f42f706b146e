"""Where an import's files go: types, keys, edges, branches, and what it prints."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from dumps import Importer
from outcomes import brief, refused
from support import MARKET, SCHEMA, run

SHOPS = "code,name\nA,mill\nB,bakery\nC,kiosk\n"
ROUTES = "start,end,price\nA,B,3\nB,C,1.5\n"
EDGE = ("--edge", "Route", "--src", "start:Shops", "--dst", "end:Shops")


def test_two_days_and_what_changed_with_no_store_named(tmp_path):
    first = run("import", MARKET / "shops.csv", cwd=tmp_path).stdout
    assert "postcode: String?" in first and "@key(id)" in first and "3 rows, +3 ~0 -0" in first
    second = run("import", f"Shops={MARKET / 'shops-tuesday.csv'}", cwd=tmp_path)
    assert (second.stdout.splitlines()[0], second.stderr) == ("Shops: 3 rows, +1 ~1 -1", "")
    changes = json.loads(run("commit", "changes", "HEAD", "--json", cwd=tmp_path).stdout)["changes"]
    assert brief(changes) == ["update Shops 2", "delete Shops 3", "insert Shops 4"]


def test_an_equal_dump_still_commits(new):
    first, second = new.take(SHOPS), new.take(SHOPS)
    assert first["types"] == [
        {"name": "T", "rows": 3, "rejected": 0, "insert": 3, "update": 0, "delete": 0}]
    assert (first["steps"], second["steps"], second["counts"]) == (["add_type"], [], (0, 0, 0))
    assert second["commit"]["parent_commit_id"] == first["commit"]["graph_commit_id"]
    assert new.json("journal", "verify")["events"] == 3


@pytest.mark.parametrize("file, type", [
    ("airports-2026-03-01.csv", "Airports"), ("air_routes (2).tsv", "AirRoutes"),
    ("2026-03-01T08-00Z stock list.csv", "StockList"), ("sales 1 Mar 2026.csv", "Sales")])
def test_a_type_is_named_after_its_file(new, file, type):
    assert new.take(SHOPS, name=file)["name"] == type


def test_outside_a_new_store_a_type_is_made_only_by_name(new):
    new.take(SHOPS, name="shops.csv")
    assert "did you mean 'Shops'" in new.refuse(SHOPS, name="shop.csv")
    assert new.take(SHOPS, "--type", "Stalls", name="dump-2026-03-01.csv")["steps"] == ["add_type"]
    assert new.take(SHOPS, name="dump-2026-03-02.csv")["name"] == "Stalls"
    new.take(SHOPS, "--type", "Vans", name="dump-2026-03-03.csv")
    assert new.take(SHOPS, name="dump-2026-03-01.csv")["name"] == "Stalls"
    assert "--type" in new.refuse(SHOPS, name="dump-2026-03-04.csv")
    new.take(SHOPS, "--type", "Vans", name="shops.csv")
    assert "last went to Vans" in new.refuse(SHOPS, name="shops.csv")


def test_a_number_that_is_no_date_tells_two_files_apart(new):
    new.take(SHOPS, name="ipv4.csv")
    assert "--type Ipv6" in new.refuse(SHOPS, name="ipv6.csv")


def test_letters_that_a_type_cannot_have_still_tell_files_apart(new):
    new.take(SHOPS, name="data 北京 2025.csv")
    assert new.take(SHOPS, name="data 北京 2026.csv")["name"] == "Data"
    assert "--type" in new.refuse(SHOPS, name="data 上海 2025.csv")


def test_a_flag_for_one_file_leaves_the_other_type_alone(new):
    new.take("k,at\na,1\n", "--omit", "at", name="a.csv")
    new.write("b.csv", "k,junk,at\na,1,2\n")
    new.run("import", "a.csv", "B=b.csv", "--omit", "junk", "--key", "B.at")
    assert new.rows() == {"a": {"k": "a"}, "2": {"k": "a", "at": 2}}


def test_stdin_defaults_to_the_only_type(new):
    new.run("import", "-", input=SHOPS)
    assert new.json("import", "-", input='{"code": "A", "name": "mill"}')["types"][0]["delete"] == 2
    new.run("import", "Vans=-", input=SHOPS)
    assert "Rows, Vans" in refused(new, "import", "-", input=SHOPS)


def test_a_file_under_dev_such_as_in_dev_shm_goes_by_its_name(new):
    new.take(SHOPS, name="shops.csv")
    vans = new.folder / new.write("vans.csv", SHOPS)
    assert "would be the type Vans" in refused(new, "import", f"/dev/..{vans}")
    for stdin in ("/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"):
        assert new.json("import", stdin, input=SHOPS)["types"][0]["name"] == "Shops"


def test_without_a_likely_key_the_output_says_how_to_set_one(new):
    shown = new.run("import", new.write("t.csv", "kind,n\nx,1.5\nx,1.5\n")).stdout
    assert "T has no key" in shown and "--key" in shown and "+2 ~0 -0" in shown


def test_a_guessed_key_holds_for_every_row_and_not_only_the_first(new):
    rows = "".join(f"c{n},k{n}\n" for n in range(20_500))
    new.take("code,sku\n" + rows + "c7,other\n")
    assert "@key(sku)" in new.schema()


def test_a_guessed_key_that_fails_names_one_that_would_do(new):
    new.take("name,town,n\nmill,Leeds,1\nkiosk,York,2\n")
    assert "--key T.name --key T.town\n" in new.refuse("name,town,n\nmill,Leeds,1\nmill,York,2\n")
    assert "rewrite --out new.omni --key T.town\n" in new.refuse("town,n\nLeeds,1\nYork,2\n")


def test_one_part_of_a_key_may_be_empty(new):
    new.take("a,b,n\nx,,1\nx,5,2\n")
    assert list(new.rows()) == ['["x",""]', '["x","5"]']
    assert "empty key" in new.refuse("a,b,n\nx,,1\n,,2\n")


def test_a_label_is_guessed_or_given_and_follows_its_column(new):
    new.take("id,kind,title\n1,a,Mill\n2,a,Kiosk\n")
    assert '@label("title")' in new.schema()
    new.take("id,kind,title\n1,a,Mill\n2,a,Kiosk\n", "--label", "KIND")
    new.take("id,sort,title\n1,a,Mill\n2,a,Kiosk\n", "--rename", "kind=sort")
    assert '@label("sort")' in new.schema()
    assert "no column 'nam'" in new.refuse("id,sort,title\n1,a,Mill\n", "--label", "nam")
    new.take("id,title\n1,Mill\n2,Kiosk\n", "--drift", "follow")
    assert "@label" not in new.schema()


def test_no_flag_changes_a_stored_key(new):
    new.take("a,b,c\n1,x,p\n1,y,q\n", "--key", "a", "--key", "B")
    assert list(new.rows()) == ['["1","x"]', '["1","y"]']
    assert "whose key is a, b" in new.refuse("a,b,c\n1,x,p\n", "--key", "c")
    assert "whose key is a, b" in new.refuse("a,b,c\n1,x,p\n", "--no-key")
    assert "rewrite --out new.omni --key T.a" in new.refuse("a,b,c\n1,x,p\n", "--key", "a")
    assert new.take("a,b,c\n1,x,p\n1,y,q\n", "--key", "b", "--key", "a")["counts"] == (0, 0, 0)
    assert "no column 'b'" in new.refuse("a,c\n1,p\n", "--drift", "follow")
    assert new.take("a,d,c\n1,x,p\n1,y,q\n", "--rename", "b=d")["counts"] == (0, 0, 0)


def test_without_a_key_whole_rows_match_and_equal_ones_all_count(new):
    assert new.take("a,b\n1,x\n1,x\n2,y\n", "--no-key")["counts"] == (3, 0, 0)
    assert new.take("a,b\n2,z\n1,x\n1,x\n")["counts"] == (1, 0, 1)


def test_nodes_and_their_edges_go_in_one_commit(new):
    files = new.write("routes.csv", ROUTES), new.write("shops.csv", SHOPS)
    assert [type["insert"] for type in new.json("import", *files, *EDGE)["types"]] == [2, 3]
    assert [(line["from"], line["to"], line["data"]) for line in new.export("--type", "Route")] == [
        ("A", "B", {"price": 3.0}), ("B", "C", {"price": 1.5})]
    error = new.refuse(SHOPS.replace("C,kiosk\n", ""), name="shops.csv")
    assert "'C'" in error and "in the same command" in error
    new.write("routes.csv", "start,end,price\nA,B,4\n")
    new.run("import", *files)
    assert brief(new.changes()) == [
        "delete Shops C", 'update Route ["A","B"]', 'delete Route ["B","C"]']


def test_an_end_is_spelled_as_its_key_may_be_and_a_key_tells_parallel_edges(new):
    new.take("id\n1\n2\n", name="shops.csv")
    edges = "start,end,line\n1.0, 2,x\n1,2,y\n"
    assert "duplicate key" in new.refuse(edges + "1,2,x\n1,2,y\n", *EDGE, "--key", "start")
    assert new.take(edges, *EDGE, "--key", "line")["counts"] == (2, 0, 0)
    assert "missing end: 1" in new.refuse(edges + "01,2,z\n")
    assert "unknown node type 'Shop'" in new.refuse(edges, "--edge", "Way", "--src", "start:Shop")
    assert "--dst COLUMN:TYPE" in new.refuse(edges, "--edge", "Way", *EDGE[2:4], code=2)


def test_equal_edges_with_no_key_all_count(new):
    new.take(SHOPS, name="shops.csv")
    assert new.take(ROUTES + "A,B,3\n", *EDGE)["counts"] == (3, 0, 0)
    assert new.take(ROUTES)["counts"] == (0, 0, 1)


def test_files_of_one_type_are_parts_of_one_dump(new):
    parts = new.write("part-1.csv", "k,n\na,1\n"), new.write("part-2.csv", "N;K\n2,5;b\n")
    parts += ("--type", "Part")
    new.run("import", *parts)
    assert new.rows() == {"a": {"k": "a", "n": 1.0}, "b": {"k": "b", "n": 2.5}}
    new.write("part-2.csv", "k\nb\n")
    assert "missing from part-2.csv" in refused(new, "import", *parts, code=7)
    new.write("part-2.csv", "k,n\nb,2\na,3\n")
    assert "line 3 of part-2.csv" in refused(new, "import", *parts)


def test_merge_deletes_nothing_and_keeps_what_has_no_column(new):
    new.take("k,a,b\nx,1,2\ny,3,4\n")
    assert new.take("k,b\nx,5\nz,6\n", "--mode", "merge", "--drift", "follow")["steps"] == []
    assert [tuple(row.values()) for row in new.rows().values()] == [
        (1, 5, "x"), (3, 4, "y"), (None, 6, "z")]


def test_a_dry_run_writes_nothing_and_makes_no_store(new):
    done = new.run("import", new.write("t.csv", SHOPS), "--dry-run", "--stat", "--exit-code",
                   code=7)
    assert "+3 ~0 -0" in done.stdout and "@key(code)" in done.stderr
    assert [path.name for path in new.folder.iterdir()] == ["t.csv"]
    head = new.take(SHOPS)["commit"]["graph_commit_id"]
    shown = new.run("import", new.write("t.csv", "code,name,n\nA,mill,1\n"), "--dry-run").stdout
    assert "add property T.n" in shown and "delete node T B" in shown
    assert new.head() == head and "n:" not in new.schema()


def test_a_dry_run_leaves_the_file_of_rejects_alone(new):
    new.write("bad.jsonl", "last night's")
    new.run("import", new.write("t.csv", SHOPS + "D\n"), "--dry-run", "--rejects", "bad.jsonl",
            "--max-rejects", 1)
    assert (new.folder / "bad.jsonl").read_text() == "last night's"


def test_what_is_made_of_a_private_file_is_private(new):
    new.write("t.csv", "id,a\n" + "".join(f"{n},x\n" for n in range(10_000)))
    (new.folder / "t.csv").chmod(0o600)
    new.run("import", "t.csv", "--rejects", "bad.jsonl")
    made = [new.path, new.folder / "bad.jsonl", *new.folder.glob("*.hashes/*")]
    assert [path.stat().st_mode & 0o777 for path in made] == [0o600] * 3
    shutil.copy(new.path, new.folder / "other.omni")
    assert "other.omni" in refused(new, "import", "t.csv", "--rejects", "other.omni")


def test_two_first_imports_at_once_take_turns(new):
    os.mkfifo(new.folder / "vans.csv")
    with ThreadPoolExecutor() as pool:
        late = pool.submit(new.run, "import", "vans.csv")
        with open(new.folder / "vans.csv", "w") as pipe:
            new.take(SHOPS, name="shops.csv")
            pipe.write(SHOPS)
    assert "Vans: 3 rows" in late.result().stdout and len(new.export()) == 6


def test_a_schema_that_is_too_long_has_the_name_of_its_limit(new):
    names = ",".join(f"{n:0>250}x" for n in range(16_300))
    done = new.run("import", new.write("t.csv", names + "\n"), "--no-key", "--json", code=1)
    assert "schema_bytes" in done.stdout + done.stderr


def test_the_flags_of_a_commit(new):
    commit = new.take(SHOPS, "--date", "2020-01-02", "--as", "cron", "-m", "First")["commit"]
    root = new.json("commit", "show", "HEAD~")
    assert (commit["actor_id"], commit["message"]) == ("cron", "First")
    assert commit["created_at"] == root["created_at"] == 1577923200_000000
    assert "before" in new.refuse(SHOPS, "--date", "2020-01-01")
    new.refuse(SHOPS, "--if-commit", root["graph_commit_id"], code=4)
    new.take("code,name,n\nA,mill,1\n", "--branch", "draft", "--from", "main")
    assert (len(new.rows()), len(new.rows("--branch", "draft"))) == (3, 1)


def test_a_declared_type_reads_the_file_its_own_way_and_is_never_altered(tmp_path):
    graph = Importer(tmp_path, SCHEMA)
    graph.take("Name,Rating,Opened\nmill,4.0,1 Apr 1998\n007,NA,\n", name="shop.csv")
    assert graph.rows() == {"007": {"name": "007", "rating": None, "opened": None},
                            "mill": {"name": "mill", "rating": 4, "opened": "1998-04-01"}}
    error = graph.refuse("name,rating,opened\nmill,4.5,\nkiosk,9,\n", name="shop.csv")
    assert "broken constraint: 1, value of the wrong type: 1" in error
    wider = "name,rating,opened,owner\nmill,4,1998-04-01,x\n007,,,\n"
    assert "@evolving" in graph.refuse(wider, "--drift", "follow", name="shop.csv", code=7)
    assert graph.take(wider, "--omit", "owner", name="shop.csv")["counts"] == (0, 0, 0)
    assert "'rating' is gone" in graph.refuse("name,opened\nmill,\n", name="shop.csv", code=7)
    assert graph.schema().strip() == SCHEMA.strip()
    graph.take(SHOPS, "--type", "Vans")
    assert graph.schema().startswith(SCHEMA)


EVERY_TYPE = """node Part {
  sku: String @key  a: I32?  b: U64?  c: F32?  d: F64?  e: Bool?  f: Date?  g: DateTime?
  h: [String]?  i: Vector(2)?  j: Blob?  k: enum(s, m)?  l: Json?  "M, n": String? }
node Note { text: String? }
edge Fits: Part -> Part { d: F64? }"""


@pytest.mark.parametrize("format, name", [
    (["csv", "--raw"], "t.csv"), (["csv"], "t.csv"), (["rows"], "t.jsonl")])
def test_an_export_imports_as_no_change(tmp_path, format, name):
    graph = Importer(tmp_path, EVERY_TYPE)
    graph.load([
        {"type": "Part", "data": {
            "sku": " 007", "a": -5, "b": 2**64 - 1, "c": 0.1, "d": 5e-324, "e": False,
            "f": "0000-01-02", "g": "2026-03-01T08:00:00.120Z", "h": ["a,b", '"'], "i": [1, 2.5],
            "j": "base64:aGk=", "k": "m", "l": {"b": [10**30, None], "a": "x"},
            "M, n": "=1\r\nNA"}},
        {"type": "Part", "data": {"sku": "NA", "d": 1e300, "l": "5", "h": [], "M, n": "null"}},
        {"type": "Part", "data": {"sku": "-5 deg", "M, n": "'=2"}},
        {"type": "Part", "data": {"sku": "'x", "M, n": ""}},
        {"edge": "Fits", "from": "-5 deg", "to": "'x", "data": {}},
        {"type": "Note", "id": "n 1", "data": {"text": "a;b"}}, {"type": "Note", "data": {}},
        {"edge": "Fits", "from": " 007", "to": "NA", "data": {"d": -0.5}}])
    for type in ("Part", "Note", "Fits"):
        text = graph.run("export", "--type", type, "--format", *format, encoding=None).stdout
        result = graph.take(text, "--type", type, name=name)
        assert (result["counts"], result["warnings"]) == ((0, 0, 0), "")


def test_a_json_key_in_another_case_is_read_alike_with_and_without_hashes(new):
    rows = "".join(f'{{"id":{n},"name":"a"}}\n' for n in range(10_000))
    new.take(rows, name="t.jsonl")
    rows += '{"id":20000,"Name":"z"}\n'
    new.take(rows, name="t.jsonl")
    for folder in new.folder.glob("*.hashes"):
        shutil.rmtree(folder)
    again = new.take(rows, name="t.jsonl")
    assert (again["counts"], again["steps"]) == ((0, 0, 0), [])
