"""The manual's recipes, with the real tools: DuckDB, psql, curl, git and kcat."""

import json
import os
import re
import subprocess

from dumps import Importer
from postgres import Postgres, cluster  # noqa: F401
from servers import Mock
from sinks import RENAMED, add_shops
from support import MARKET, ROOT, Graph, environment, json_lines, shop
from test_formats import broker  # noqa: F401


def shell(graph, script, code=0, **variables):
    env = environment(OMNIGRAPH_STORE=graph.path, **variables)
    env["PATH"] += f"{os.pathsep}{ROOT / 'examples'}"
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=graph.folder, env=env,
                          stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                          timeout=120)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def recipe(heading, page="docs/replicas.md"):
    """The first `sh` block under a heading of a page."""
    text = (ROOT / page).read_text()
    return re.search(rf"^#+ {heading}\n.*?^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE)[1]


def duck(graph, query):
    return json.loads(shell(graph, 'duckdb -json -c "$QUERY"', QUERY=query, TZ="UTC"))


def test_duckdb_reads_a_folder_of_rows(market):
    script = recipe("A folder in DuckDB")
    shell(market, script)
    market.mutate('delete Shop where name = "cafe"')
    market.mutate('update Shop set { rating: 5 } where name = "mill"')
    (market.folder / "shops" / "00000009-changes.jsonl").write_text("left by a killed run")
    assert shell(market, script).splitlines() == [
        "_op,_id,rating", "insert,bakery,4", "insert,cafe,NULL", "insert,mill,4",
        "delete,cafe,NULL", "update,mill,5"]


def test_parquet_has_the_declared_types_and_the_exact_values(tmp_path):
    cases = {"it's": ("String", "2026-03-01", "VARCHAR", "2026-03-01"),
             "big": ("U64", 2**64 - 1, "UBIGINT", str(2**64 - 1)),
             "whole": ("F64", 5, "DOUBLE", "5.0"),
             "day": ("Date", "2026-03-01", "DATE", "2026-03-01"),
             "at": ("DateTime", "2026-03-01T08:00:00.250Z", "TIMESTAMP WITH TIME ZONE",
                    "2026-03-01 08:00:00.25+00"),
             "list": ("[I32]", [1, 2], "INTEGER[]", "[1, 2]"),
             "spot": ("Vector(1)", [0.5], "FLOAT[]", "[0.5]"),
             "doc": ("Json", {"a": [1]}, "JSON", '{"a":[1]}')}
    declared = " ".join(f'"{name}": {case[0]}?' for name, case in cases.items())
    graph = Graph(tmp_path, f"node Shop {{ name: String @key {declared} }} edge Near: Shop -> Shop")
    graph.load([shop("007", **{name: case[1] for name, case in cases.items()}),
                {"edge": "Near", "id": "1", "from": "007", "to": "007"}])
    shell(graph, recipe("Parquet") + "to-parquet.sh Near near.parquet")
    assert [(row["column_name"], row["column_type"])
            for row in duck(graph, "FROM (DESCRIBE FROM 'shops.parquet')")] == [
        ("name", "VARCHAR"), *((name, case[2]) for name, case in cases.items())]
    assert duck(graph, "SELECT COLUMNS(*)::VARCHAR FROM 'shops.parquet'") == [
        {"name": "007", **{name: case[3] for name, case in cases.items()}}]
    assert duck(graph, "FROM 'near.parquet'") == [{"_id": "1", "_from": "007", "_to": "007"}]
    shell(graph, "! to-parquet.sh Missing none.parquet")
    assert list(tmp_path.glob("none*")) == []


def test_a_table_goes_in_by_psql_and_comes_back_with_its_history(tmp_path, cluster):  # noqa: F811
    graph = Graph(tmp_path, schema=None)
    replica = Postgres(graph, cluster)
    for statement in ("""CREATE TABLE customers (id int, "Name" text, since date, active boolean);
                         INSERT INTO customers VALUES (1, E'A, "B"\\nC', '2026-03-01', true),
                                                      (2, 'D', NULL, false)""",
                      """DELETE FROM customers WHERE id = 2; ALTER TABLE customers ADD spent real;
                         UPDATE customers SET spent = 2.5"""):
        cluster.psql(statement)
        shell(graph, recipe("Any SQL table"), DATABASE=cluster.url)
        assert replica.run("--history").stderr == ""
    assert replica.rows("SELECT id, name, since, spent, _valid_to IS NULL AS current"
                        " FROM customers_history ORDER BY id, _valid_from") == [
        {"id": 1, "name": 'A, "B"\nC', "since": "2026-03-01", "spent": None, "current": False},
        {"id": 1, "name": 'A, "B"\nC', "since": "2026-03-01", "spent": 2.5, "current": True},
        {"id": 2, "name": "D", "since": None, "spent": None, "current": False}]


def test_the_nightly_line_is_silent_and_imports_no_failed_download(tmp_path):
    (folder := tmp_path / "shops").mkdir()
    graph = Importer(folder)
    line = "exec 2>&1; " + recipe("Every night", "docs/import.md").split(" ", 5)[5]
    for day in ("shops.csv", "shops-tuesday.csv"):
        assert shell(graph, line, HOME=tmp_path, URL=(MARKET / day).as_uri()) == ""
    shell(graph, line, code=37, HOME=tmp_path, URL=(MARKET / "missing.csv").as_uri())
    assert [change["id"] for change in graph.changes()] == ["2", "3", "4"]


def test_a_raw_flat_export_is_imported_as_no_change(tmp_path):
    values = {"String": ['=1+1, "a"\r\nb', " 007 ", "null", ""], "U64": [2**64 - 1],
              "F32": [0.1], "F64": [-5e-324, 1e300], "Bool": [False], "Date": ["0000-02-29"],
              "DateTime": ["2026-03-01T08:00:00.250Z"], "Blob": ["base64:AP8=", "base64:"],
              "[String]": [[], ["", ","]], "Vector(1)": [[0.1]],
              "Json": ["5", 5, "", {"a": [None]}]}
    declared = " ".join(f'"a {type}": {type}?' for type in values)
    graph = Graph(tmp_path, f"node Keyed {{ k: I32 @key {declared} }} node Free {{ {declared} }}"
                            f" edge Link: Keyed -> Keyed {{ {declared} }}")
    rows = [{f"a {type}": value} for type, each in values.items() for value in each] + [{}]
    graph.load([line for k, row in enumerate(rows) for line in (
        {"type": "Keyed", "data": {"k": k, **row}}, {"type": "Free", "id": f"-{k}", "data": row},
        {"edge": "Link", "id": f"-{k}", "from": "0", "to": str(k), "data": row})])
    for type in ("Keyed", "Free", "Link"):
        shell(graph, f"omnigraph export --type {type} --format csv --raw |"
                     f" omnigraph import - --type {type}")
        assert graph.changes() == []


def test_kafka_gets_a_topic_for_each_type_and_a_tombstone_for_each_delete(market,
                                                                          broker):  # noqa: F811
    def compacted(topic):
        records = json_lines(shell(market, f"kcat -C -b {broker} -t {topic} -o beginning -eqJ"))
        last = {json.loads(record["key"])["id"]: record["payload"] for record in records}
        return {id: value and json.loads(value)["op"] for id, value in last.items()}

    script = recipe("Kafka")
    shell(market, script, BROKERS=broker)
    add_shops(market, 'tab\t"and" \\t')
    market.apply_schema(RENAMED)
    market.mutate('delete Stall where name = "cafe"')
    shell(market, script, BROKERS=broker)
    assert compacted("market.Shop") == {"bakery": "r", "mill": "r", "cafe": None,
                                        'tab\t"and" \\t': "c"}
    assert compacted("market.Supplies") == {"flour": "r", "cakes": None}


def test_too_large_a_record_names_its_entity_and_the_setting(tmp_path, broker):  # noqa: F811
    graph = Graph(tmp_path, "node Shop { name: String @key note: String? }")
    script = "exec 2>&1; " + recipe("Kafka")
    graph.load([shop("mill", note="x" * 600_000)])
    shell(graph, script, BROKERS=broker)
    graph.load([shop("inn"), shop("mill", note="y" * 600_000)])
    told = shell(graph, script, code=8, BROKERS=broker)
    assert '"id":"mill"' in told and "max.message.bytes" in told
    needed = re.search(r"needs (\d+) bytes", told)[1]
    shell(graph, script.replace(' market"', f' market {needed}"'), BROKERS=broker)
    keys = shell(graph, f"kcat -C -b {broker} -t market.Shop -o beginning -eqf '%k '")
    assert sorted(json.loads(key)["id"] for key in keys.split()) == ["inn", "mill", "mill"]


def test_the_webhook_gets_each_night_once_and_a_refusal_loses_nothing(new):
    script = recipe("Post to a webhook", "docs/guides/watch-a-dump.md")
    answers = [200, 503, 500, 500, 500]
    with Mock(lambda request: (answers.pop(), "")) as hook:
        new.take("id,name\n1,mill\n", name="shops.csv")
        shell(new, script, WEBHOOK=hook.url)
        new.take('id,name\n1,mill\n2,"the ""inn"" $(x)"\n', name="shops.csv")
        for code in (8, 0, 0):
            assert shell(new, script, code=code, WEBHOOK=hook.url) == ""
    [text] = {json.loads(request.body)["text"] for request in hook.requests}
    assert len(hook.requests) == 5 and 'the "inn" $(x)' in text and "mill" not in text
