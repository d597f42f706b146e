"""`changes consume --to-postgres`: names, values, limits, rights, and a server that fails."""

import random
import signal
import subprocess

import pytest
from faults import assert_one_error, running
from outcomes import head_cursor
from postgres import Postgres, cluster, cutting_relay  # noqa: F401
from sinks import add_shops, assert_has_history, assert_replicates, reclaim
from support import BINARY, Graph, shop, wait_until

SECRET = "open-sesame"


@pytest.fixture
def server(cluster):  # noqa: F811
    return cluster


@pytest.fixture
def replica(market, server):
    sink = Postgres(market, server)
    sink.consume("--history")
    return sink


def shops(properties):
    return f"node Shop {{ name: String @key {properties} }}"


def refusal(replica, *flags, code=1, **options):
    """The message of a run that fails, and that leaves the position where it was."""
    before = replica.cursor()
    done = replica.run(*flags, code=code, **options)
    assert_one_error(done)
    assert replica.cursor() == before and SECRET not in done.stdout + done.stderr
    return done.stderr


def test_names_are_lower_snake_case_and_distinct(tmp_path, server):
    names = {
        "GICS Sector": "gics_sector", "unitPrice": "unit_price", "unit price": "unit_price_2",
        "HTTPServer": "http_server", "Größe (m²)": "größe_m²", "select": "select", "%": "column",
        "2020": "2020", "xmin": "xmin_", "CTID": "ctid_", "tableoid": "tableoid_", "xmax": "xmax_",
        "cmin": "cmin_", "cmax": "cmax_", "_ID": "_id_", "_valid_from": "_valid_from_",
        "a" * 70 + "1": "a" * 63, "a" * 70 + "2": "a" * 61 + "_2", "é" * 40: "é" * 31,
    }
    long = "L" + "o" * 70
    others = "".join(f" node {name} {{ k: I32 }}"
                     for name in ("ShopHistory", "Order", long + "1", long + "2"))
    graph = Graph(tmp_path, shops(" ".join(f'"{name}": I32?' for name in names))
                  + others + " edge Order: Shop -> Shop")
    graph.load([shop("mill", **{name: n for n, name in enumerate(names)})])
    replica = Postgres(graph, server)
    replica.consume("--history")
    [row] = replica.rows("SELECT * FROM shop")
    assert list(row.items()) == [("_id", "mill"), ("name", "mill"),
                                 *((name, n) for n, name in enumerate(names.values()))]
    assert replica.columns("shop_history") == [*row, "_valid_from", "_valid_to", "_commit_from",
                                               "_commit_to"]
    assert len(replica.tables()) == 12
    assert replica.tables() > {"shop_history_", "order", "order_2", long.lower()[:63]}


def test_a_dropped_name_is_free_again_but_in_history(tmp_path, server):
    graph = Graph(tmp_path, shops("unitPrice: I32?"))
    graph.load([shop("mill", unitPrice=1)])
    replica = Postgres(graph, server)
    replica.consume("--history")
    graph.apply_schema(shops("unit_price: String?") + " node ShopHistory { k: I32 }")
    graph.load([shop("mill", unit_price="x")])
    replica.consume()
    assert replica.rows("SELECT unit_price FROM shop") == [{"unit_price": "x"}]
    assert replica.rows("SELECT unit_price AS a, unit_price_2 AS b FROM shop_history"
                        " ORDER BY a") == [{"a": 1, "b": None}, {"a": None, "b": "x"}]
    assert replica.columns("shop_history_") == ["_id", "k"]


def test_the_id_is_the_key_and_the_ends_are_indexed(replica):
    assert {(row["attname"], row["indisprimary"]) for row in replica.rows(
        "SELECT attname, indisprimary FROM pg_index JOIN pg_attribute ON attrelid = indexrelid"
        " WHERE indrelid = 'supplies'::regclass")} == {
        ("_id", True), ("_from", False), ("_to", False)}


@pytest.mark.parametrize("path", ["baseline", "changes", "refill"])
def test_each_value_has_its_type_and_arrives_exactly(tmp_path, server, path):
    cases = [
        ("String", '\\N\t\r\n\\.\n"é🥐', "text", '\\N\t\r\n\\.\n"é🥐'), ("String", "", "text", ""),
        ("enum(a, b)", "b", "text", "b"), ("Bool", False, "boolean", "false"),
        ("I32", -2**31, "integer", "-2147483648"), ("U32", 2**32 - 1, "bigint", "4294967295"),
        ("I64", -2**63, "bigint", str(-2**63)), ("U64", 2**64 - 1, "numeric(20,0)", str(2**64 - 1)),
        ("F32", 0.1, "real", "0.1"), ("F32", 1e-45, "real", "1e-45"),
        ("F32", 3.4028234e38, "real", "3.4028235e+38"),
        ("F64", 5e-324, "double precision", "5e-324"),
        ("F64", 0.1 + 0.2, "double precision", "0.30000000000000004"),
        ("Date", "9999-12-31", "date", "9999-12-31"),
        ("Date", "0000-02-29", "date", "0001-02-29 BC"),
        ("DateTime", "2026-03-01T09:00:00.25+01:00", "timestamp with time zone",
         "2026-03-01 08:00:00.25+00"),
        ("DateTime", "0000-01-01T00:00:00Z", "timestamp with time zone",
         "0001-01-01 00:00:00+00 BC"),
        ("Blob", "base64:AP9c", "bytea", "\\x00ff5c"), ("Blob", "base64:", "bytea", "\\x"),
        ("[String]", ["NULL", "", 'a,"}\\'], "text[]", '{"NULL","","a,\\"}\\\\"}'),
        ("[Bool]", [], "boolean[]", "{}"),
        ("[U64]", [2**64 - 1], "numeric(20,0)[]", f"{{{2**64 - 1}}}"),
        ("[Date]", ["0000-01-01"], "date[]", '{"0001-01-01 BC"}'),
        ("Vector(2)", [1, 0.1], "real[]", "{1,0.1}"),
        ("Json", {"a": [2**70, "\\u0000\t", None]}, "jsonb",
         f'{{"a": [{2**70}, "\\\\u0000\\t", null]}}'), ("Json", "text", "jsonb", '"text"'),
    ]
    graph = Graph(tmp_path, shops(" ".join(f"p{n}: {case[0]}?" for n, case in enumerate(cases))))
    replica = Postgres(graph, server)
    if path != "baseline":
        replica.consume()
    graph.load([shop("full", **{f"p{n}": case[1] for n, case in enumerate(cases)}), shop("unset")])
    replica.consume(*(["--rebaseline"] if path == "refill" else []),
                    env={"PGTZ": "Asia/Tokyo", "PGDATESTYLE": "SQL, DMY"})
    texts = ", ".join(f"p{n}::text" for n in range(len(cases)))
    full, unset = replica.rows(f"SELECT {texts} FROM shop ORDER BY _id")
    assert list(full.values()) == [case[3] for case in cases] and set(unset.values()) == {None}
    assert [row["format_type"] for row in replica.rows(
        "SELECT format_type(atttypid, atttypmod) FROM pg_attribute"
        " WHERE attrelid = 'shop'::regclass AND attnum > 2 ORDER BY attnum")] == [
        case[2] for case in cases]


@pytest.mark.parametrize("type, value, written", [
    ("String", "a\0b", "a\ufffdb"), ("[String]", ["\0"], ["\ufffd"]),
    ("Json", {"\0": "\0"}, {"\ufffd": "\ufffd"})])
def test_a_nul_is_refused_or_replaced(tmp_path, server, type, value, written):
    graph = Graph(tmp_path, shops(f"note: {type}?"))
    replica = Postgres(graph, server)
    add_shops(graph, "forge")
    replica.consume()
    graph.load([shop("inn"), shop("mill", note=value)])
    message = refusal(replica)
    assert "property 'note' of Shop 'mill'" in message and "--replace-nul" in message
    assert "1 value, first in property 'note' of Shop 'mill'" in replica.run("--replace-nul").stderr
    assert replica.rows("SELECT note FROM shop WHERE _id = 'mill'") == [{"note": written}]


def noise(size):
    """Text that does not compress."""
    return "".join(random.Random(1).choices([chr(n) for n in range(48, 123)], k=size))


@pytest.mark.parametrize("first_run", [True, False])
@pytest.mark.parametrize("id, cause", [
    ("a\0b", "NUL"), (noise(2705), "2704"), (noise(2700), "2704")
], ids=["nul", "long", "long with its header"])
def test_an_id_that_it_cannot_hold_is_named_with_a_way_on(graph, server, id, cause, first_run):
    replica = Postgres(graph, server)
    if not first_run:
        replica.consume()
    add_shops(graph, id)
    message = refusal(replica, "--replace-nul")
    assert "the id of Shop '" in message and cause in message and "--rebaseline" in message
    graph.load([shop(noise(2600))], mode="overwrite")
    replica.consume("--rebaseline")
    assert_replicates(replica, graph)


@pytest.mark.parametrize("first_run", [True, False])
def test_too_wide_a_row_is_named(tmp_path, server, first_run):
    graph = Graph(tmp_path, shops(" ".join(f"p{n}: I64?" for n in range(1100))))
    replica = Postgres(graph, server)
    graph.load([shop("narrow", p1=1)])
    if not first_run:
        replica.consume()
    graph.load([shop("wide", **{f"p{n}": n for n in range(1100)}), shop("zed")])
    message = refusal(replica)
    assert "Shop 'wide' has too many values" in message and "property 'p" in message


def test_rows_go_by_copy(market, replica):
    replica.execute("""
        CREATE TABLE statements (n int);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
          AS 'BEGIN INSERT INTO statements VALUES (1); RETURN NULL; END';
        CREATE TRIGGER counted AFTER INSERT OR DELETE ON shop EXECUTE FUNCTION note()""")
    market.load([shop(f"shop-{n}") for n in range(3000)])
    add_shops(market, *"abcde")
    replica.consume()
    assert len(replica.rows("SELECT * FROM statements")) == 1
    assert_has_history(replica, market)


def test_a_refill_keeps_views_indexes_and_grants_and_an_open_query_s_rows(market, server, replica):
    replica.execute("CREATE VIEW mine AS SELECT name FROM shop; CREATE INDEX best ON shop (rating);"
                    "GRANT SELECT ON shop TO pg_monitor")
    count = f"SELECT count(*) FROM {replica.schema}.mine"
    add_shops(market, "forge", "inn")
    reclaim(market)
    with server.session("BEGIN ISOLATION LEVEL REPEATABLE READ") as ask:
        assert replica.consume("--busy-timeout", "0")["baselines"] == 1
        assert (ask(count), replica.execute(count)) == ("3", "5\n")
    assert "best" in replica.indexes()
    assert replica.execute("SELECT has_table_privilege('pg_monitor', 'shop', 'SELECT')") == "t\n"


def test_a_view_in_the_way_of_a_conversion_or_a_dropped_type_is_named(tmp_path, server):
    graph = Graph(tmp_path, shops("a: I32?") + " node Fair { k: I32 }")
    replica = Postgres(graph, server)
    replica.consume()
    for source, schema in [("a FROM shop", shops("a: String?") + " node Fair { k: I32 }"),
                           ("k FROM fair", shops("a: String?"))]:
        replica.execute(f"CREATE VIEW mine AS SELECT {source}")
        graph.apply_schema(schema)
        assert "mine" in refusal(replica, code=5)
        replica.execute("DROP VIEW mine")
        assert replica.consume()["baselines"] == 0
    assert replica.tables() == {"shop"}


def test_a_swap_deletes_no_row_that_a_foreign_key_names(market, replica):
    market.mutate('update Shop set { rating: 1 } where name = "mill"')
    replica.consume()
    replica.execute("CREATE UNIQUE INDEX ON shop (rating);"
                    "CREATE TABLE notes (shop text REFERENCES shop ON DELETE CASCADE);"
                    "INSERT INTO notes VALUES ('mill')")
    market.load([shop("mill", rating=4), shop("bakery", rating=1)])
    replica.consume()
    assert replica.rows("SELECT shop, rating FROM notes JOIN shop ON _id = notes.shop") == [
        {"shop": "mill", "rating": 4}]


def test_the_schema_is_public_by_default_and_any_name_is_text(market, server):
    odd = 'My "own"; schema'
    for flags in ([], ["--pg-schema", odd]):
        market.run("changes", "consume", "--to-postgres", server.url, *flags)
    for schema in ("public", '"My ""own""; schema"'):
        assert server.psql(f"SELECT count(*) FROM {schema}.shop").stdout == "3\n"
    report = market.json("changes", "status", server.url, "--pg-schema", "public",
                         "--pg-schema", odd)
    assert [row["path"] for row in report["consumers"]] == [
        f"{server.url} (public)", f"{server.url} ({odd})"]
    for command in (["changes", "status"], ["cleanup", "--keep", 0, "--confirm", "--protect"]):
        assert "no consumer's position" in market.run(*command, server.url, "--pg-schema", "none",
                                                      code=1).stderr
    assert len(market.changes("HEAD~1")) == 5


@pytest.fixture(scope="module")
def guarded(cluster):  # noqa: F811
    """The URL of a role with a password, and no rights of its own."""
    cluster.psql(f"CREATE ROLE guarded LOGIN PASSWORD '{SECRET}'")
    return cluster.url_of(f"guarded:{SECRET}")


def test_a_role_is_told_which_rights_it_lacks_and_needs_no_more(market, server, guarded):
    replica = Postgres(market, server).at(guarded)
    assert "permission denied for database" in refusal(replica)
    replica.execute(f"CREATE SCHEMA {replica.schema}")
    assert "permission denied for schema" in refusal(replica)
    replica.execute(f"GRANT USAGE, CREATE ON SCHEMA {replica.schema} TO guarded")
    replica.consume("--history")
    add_shops(market, "forge")
    replica.execute("REVOKE INSERT ON shop FROM guarded")
    message = refusal(replica)
    assert "permission denied for table shop" in message and "hint: the role needs" in message
    replica.execute("GRANT INSERT ON shop TO guarded")
    replica.consume()
    assert_has_history(replica, market)


def test_a_role_that_may_only_read_gets_the_status(market, server, replica):
    replica.execute("CREATE ROLE watcher LOGIN")
    place = replica.at(server.url_of("watcher")).place
    assert "USAGE and SELECT" in market.run("changes", "status", *place, code=1).stderr
    replica.execute(f"GRANT USAGE ON SCHEMA {replica.schema} TO watcher;"
                    f"GRANT SELECT ON ALL TABLES IN SCHEMA {replica.schema} TO watcher")
    market.run("changes", "status", *place, "--max-behind", 0)


def test_text_that_the_database_s_encoding_lacks_is_refused(graph, server):
    server.psql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    command = ("changes", "consume", "--to-postgres", server.url.replace("/postgres?", "/latin?"))
    add_shops(graph, "café")
    graph.run(*command)
    add_shops(graph, "🥐")
    assert "encoding is UTF8" in graph.run(*command, code=1).stderr
    graph.run("changes", "status", command[-1], "--max-behind", 0, code=7)


def test_the_password_comes_as_libpq_takes_it_and_is_never_shown(market, server, guarded):
    replica = Postgres(market, server)
    replica.execute(f"CREATE SCHEMA {replica.schema} AUTHORIZATION guarded")
    passfile = market.folder / "pgpass"
    passfile.write_text(f"*:*:*:guarded:{SECRET}\n")
    passfile.chmod(0o600)
    plain = server.url_of("guarded")
    keywords = f"host={server.folder} port=5432 dbname=postgres user=guarded password={SECRET}"
    for url, env in [(guarded, {}), (f"{plain}&password={SECRET}&sslmode=disable", {}),
                     (keywords, {}), (plain, {"PGPASSWORD": SECRET}),
                     (plain, {"PGPASSFILE": passfile})]:
        replica.at(url)
        for command in (replica.command, ["changes", "status", *replica.place],
                        ["cleanup", "--keep", 0, "--protect", *replica.place]):
            done = market.run(*command, "--json", env=env)
            assert SECRET not in done.stdout + done.stderr
    add_shops(market, "forge")
    assert "password" in refusal(replica.at(plain), env={"PGPASSFILE": market.folder / "none"})
    assert "authentication failed" in refusal(replica.at(server.url_of(f"guarded:{SECRET}-not")))
    replica.at(guarded).set_cursor("damaged")
    refusal(replica, code=3)
    assert SECRET not in market.run("changes", "status", *replica.place, code=3).stderr


@pytest.mark.parametrize("login, code", [
    (f"me:{SECRET}", 75), (f"me:{SECRET}%zz", 2), (f"me:x@{SECRET}", 2), (f"me:x/{SECRET}", 2),
    (f"me:{SECRET}/x", 2)])
def test_an_address_that_leads_nowhere_shows_no_password(market, server, login, code):
    url = server.url_of(login, market.folder)
    for command in (["changes", "consume", "--to-postgres"], ["changes", "status"],
                    ["cleanup", "--keep", 0, "--confirm", "--protect"]):
        done = market.run(*command, url, "--json", env={"PGHOST": market.folder}, code=code)
        assert_one_error(done)
        assert SECRET not in done.stdout + done.stderr


@pytest.mark.parametrize("command", [
    "changes consume --to-sqlite URL", "changes consume --to-dir URL",
    "changes consume --to-postgre URL", "changes consume --to-postgre=URL",
    "changes consume --to-postgres URL --to-postgres URL", "changes status URL --pg-schema=",
])
def test_a_url_in_the_wrong_place_shows_no_password(market, server, command):
    url = server.url_of(f"me:{SECRET}", market.folder)
    before = sorted(market.folder.iterdir())
    done = market.run(*(word.replace("URL", url) for word in command.split()), code=None)
    assert done.returncode in (1, 2) and SECRET not in done.stdout + done.stderr
    assert sorted(market.folder.iterdir()) == before


def test_a_lock_of_the_users_makes_it_busy(market, server, replica):
    add_shops(market, "forge")
    with server.session(f"BEGIN; LOCK {replica.schema}.shop"):
        assert "--busy-timeout" in refusal(replica, "--busy-timeout", "0", code=75)
    assert replica.consume()["commits"] == 1


def assert_outcome(replica, consumer, follows):
    """A follower goes on by itself. A single run exits with 75, and the next one goes on."""
    graph = replica.graph
    if follows:
        add_shops(graph, "later")
        head = head_cursor(graph)
        wait_until(lambda: replica.cursor() == head)
        consumer.terminate()
    errors = consumer.communicate(timeout=60)[1]
    assert consumer.returncode == (0 if follows else 75)
    assert errors.startswith("warning: " if follows else "error: ")
    assert replica.consume()["baselines"] == 0
    assert_replicates(replica, graph)
    assert_has_history(replica, graph)


@pytest.mark.parametrize("follows, how", [(False, signal.SIGINT), (True, signal.SIGQUIT)],
                         ids=["once, shutdown", "follower, crash"])
def test_the_server_restarts_in_the_middle_of_a_batch(market, server, replica, follows, how):
    market.mutate('delete Shop where name = "bakery"')
    # The batch has written the shops when it comes to wait for this table.
    with server.session(f"BEGIN; LOCK {replica.schema}.supplies IN SHARE MODE") as ask, running(
            market, *replica.command, "--busy-timeout", "1h", *["--follow"] * follows) as consumer:
        wait_until(lambda: ask("SELECT count(*) FROM pg_locks WHERE NOT granted") == "1")
        assert ask(f"SELECT count(*) FROM {replica.schema}.shop") == "3"
        server.stop(how)
        if not follows:
            consumer.wait(60)
        server.start()
        assert_outcome(replica, consumer, follows)


@pytest.mark.parametrize("follows", [False, True], ids=["once", "follower"])
@pytest.mark.parametrize("delivers", [True, False], ids=["after", "before"])
def test_the_connection_is_cut_at_the_commit(market, server, replica, delivers, follows):
    market.mutate('update Shop set { rating: 1 } where name = "mill"')
    before = replica.cursor()
    with cutting_relay(server, delivers) as url, running(
            market, *replica.at(url).command, *["--follow"] * follows) as consumer:
        if not follows:
            consumer.wait(60)
            assert replica.cursor() == (head_cursor(market) if delivers else before)
        assert_outcome(replica, consumer, follows)


def test_local_commands_do_not_load_libpq():
    assert "libpq" not in subprocess.check_output(["ldd", BINARY], text=True)
