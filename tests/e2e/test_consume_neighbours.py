"""A PostgreSQL replica beside publications, poolers, and the settings that people give a role."""

import subprocess

import pytest
from faults import running
from outcomes import head_cursor
from postgres import Postgres, cluster, pgbouncer  # noqa: F401
from sinks import WIDER, add_shops, assert_has_history, assert_replicates
from support import Graph, shop, wait_until


@pytest.fixture
def server(cluster):  # noqa: F811
    return cluster


def change_and_consume(replica, *flags, **options):
    graph = replica.graph
    graph.load([shop("mill", rating=len(graph.json("commit", "list")["commits"]) % 5 + 1)])
    replica.consume(*flags, **options)
    assert_replicates(replica, graph)


def test_a_publication_for_all_tables_takes_new_and_older_replicas(market, server):
    older = Postgres(market, server)
    older.consume("--history")
    for table in ("_omnigraph_position", "shop_history", "supplies_history"):
        older.execute(f"ALTER TABLE {table} REPLICA IDENTITY DEFAULT")
    server.psql("CREATE PUBLICATION everything FOR ALL TABLES")
    try:
        for replica in (Postgres(market, server), older):
            change_and_consume(replica, "--history")
            change_and_consume(replica)
            assert_has_history(replica, market)
    finally:
        server.psql("DROP PUBLICATION everything")


def test_which_names_the_server_quotes_does_not_void_a_replica(tmp_path, server):
    graph = Graph(tmp_path, "node Shop { name: String @key rating: I32? json: Json? }")
    replica = Postgres(graph, server)
    quoting = {"env": {"PGOPTIONS": "-c quote_all_identifiers=on"}}
    replica.consume("--history")
    change_and_consume(replica, **quoting)
    graph.apply_schema("node Shop { name: String @key rating: I32? json: Json? day: Date? }")
    change_and_consume(replica, **quoting)
    change_and_consume(replica)


def test_a_role_s_limits_of_time_and_its_lazy_commits_do_not_apply(market, server):
    replica = Postgres(market, server)
    replica.consume()
    replica.execute("""
        CREATE TABLE seen (setting text);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
          BEGIN PERFORM pg_sleep(0.3);
          INSERT INTO seen VALUES (current_setting('synchronous_commit'));
          RETURN NULL; END $$;
        CREATE TRIGGER slow AFTER INSERT ON shop EXECUTE FUNCTION note()""")
    for asked in ("off", "remote_apply"):
        add_shops(market, asked)
        replica.consume(
            env={"PGOPTIONS": f"-c statement_timeout=150 -c synchronous_commit={asked}"})
    assert replica.execute("SELECT * FROM seen").split() == ["on", "remote_apply"]
    add_shops(market, "forge")
    with server.session(f"BEGIN; LOCK {replica.schema}.shop"):
        replica.run("--busy-timeout", "1s", env={"PGOPTIONS": "-c statement_timeout=150"}, code=75)


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_it_works_through_pgbouncer_and_leaves_nothing_in_the_session(market, server, mode):
    def ask(query):
        return subprocess.check_output([server.bin / "psql", "-XAtq", url, "-c", query], text=True)

    probe = ("SELECT current_setting('lock_timeout'), current_setting('work_mem'), (SELECT count(*)"
             " FROM pg_locks WHERE locktype = 'advisory'), (SELECT count(*) FROM pg_class"
             " WHERE relpersistence = 't' AND relname ^@ '_omnigraph')")
    with pgbouncer(server, mode) as url:
        ask("CREATE TEMP TABLE used AS SELECT 1")
        before, replica = ask(probe), Postgres(market, server).at(url)
        for _ in range(3):
            change_and_consume(replica, "--history")
        market.apply_schema(WIDER)
        change_and_consume(replica)
        market.run("changes", "status", *replica.place, "--max-behind", 0)
        assert ask(probe) == before
    assert_has_history(replica, market)


def test_two_followers_behind_a_pooler_apply_each_commit_once(market, server):
    with pgbouncer(server, "transaction") as url:
        replica = Postgres(market, server).at(url)
        command = (*replica.command, "--history", "--follow")
        with running(market, *command) as one, running(market, *command) as other:
            for turn in range(4):
                market.load([shop("mill", rating=turn + 1)])
                head = head_cursor(market)
                wait_until(lambda: replica.cursor() == head)
            assert (one.poll(), other.poll()) == (None, None)
    assert_has_history(replica, market)


def test_a_table_that_has_used_up_its_column_numbers_is_made_anew(tmp_path, server):
    def night(count):
        extra = " ".join(f"p{n}: I32?" for n in range(count))
        graph.apply_schema(f"node Shop {{ name: String @key rating: I32? {extra} }}")

    graph = Graph(tmp_path, "node Shop { name: String @key rating: I32? }")
    graph.load([shop("mill", rating=1)])
    replica = Postgres(graph, server)
    replica.consume("--history")
    replica.execute("CREATE INDEX best ON shop (rating); GRANT SELECT ON shop TO pg_monitor;"
                    "CREATE VIEW mine AS SELECT name FROM shop")
    indexes = replica.indexes()
    for count in (900, 0, 900):
        night(count)
    message = replica.run(code=5).stderr
    assert "column numbers" in message and "mine" in message
    replica.execute("DROP VIEW mine")
    change_and_consume(replica)
    assert replica.indexes() == indexes
    assert replica.execute("SELECT has_table_privilege('pg_monitor', 'shop', 'SELECT')") == "t\n"
    assert_has_history(replica, graph)


def test_all_the_conversions_of_a_commit_rewrite_the_table_once(tmp_path, server):
    def schema(type):
        return f"node Shop {{ name: String @key a: {type}? b: {type}? c: {type}? }}"

    graph = Graph(tmp_path, schema("I32"))
    graph.load([shop("mill", a=1, b=2, c=3)])
    replica = Postgres(graph, server)
    replica.consume()
    graph.apply_schema(schema("String"))
    replica.execute("""
        CREATE SEQUENCE rewrites;
        CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql SET search_path FROM CURRENT
          AS 'BEGIN PERFORM nextval(''rewrites''); END';
        CREATE EVENT TRIGGER counted ON table_rewrite EXECUTE FUNCTION note()""")
    try:
        replica.consume()
    finally:
        replica.execute("DROP EVENT TRIGGER counted")
    assert replica.execute("SELECT nextval('rewrites')") == "2\n"
    assert_replicates(replica, graph)


def test_the_hint_for_too_few_locks_works(tmp_path, server):
    graph = Graph(tmp_path, " ".join(f"node T{n} {{ k: String @key }}" for n in range(100)))
    graph.load([{"type": f"T{n}", "data": {"k": "a"}} for n in range(100)])
    replica = Postgres(graph, server)
    small = ("max_connections=5", "max_wal_senders=0", "max_worker_processes=0")
    try:
        server.stop()
        server.start(*small, "max_locks_per_transaction=10")
        assert "max_locks_per_transaction to" in replica.run("--history", code=1).stderr
        server.stop()
        server.start("max_locks_per_transaction=50")
        replica.consume("--history")
    finally:
        server.stop()
        server.start()
    assert replica.rows("SELECT k FROM t99") == [{"k": "a"}]
