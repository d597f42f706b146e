"""No row of an entity that `rewrite --forget` has removed is written to the rejects."""

import pytest

PEOPLE = "id,name,age\n4711,Zebedee,40\n12,Ann,30\n13,Bob,50\n"
CALLS = "caller,callee,minutes\nZebedee,Ann,5\nAnn,Zebedee,6\nAnn,Bob,7\n"
EDGE = ("--edge", "Calls", "--src", "caller:People", "--dst", "callee:People")
REJECTS = ("--rejects", "bad.jsonl", "--max-rejects", "100%")


def rewrite(graph, *flags):
    graph.run("rewrite", "--out", graph.path, "--confirm", *flags)


def rejects(graph):
    return (graph.folder / "bad.jsonl").read_text()


@pytest.fixture
def rekeyed(new):
    """Zebedee was forgotten by his number, and the key is now the name."""
    new.take(PEOPLE, "--key", "id", "--column", "age:I64", name="people.csv")
    new.take("caller,callee,minutes\n4711,12,5\n12,4711,6\n12,13,7\n", *EDGE, name="calls.csv")
    rewrite(new, "--forget", "People:4711")
    rewrite(new, "--key", "People.name")
    return new


def test_edges_that_come_alone_after_a_new_key_are_left_out(rekeyed):
    for flags in ((), REJECTS):
        result = rekeyed.take(CALLS, *flags, name="calls.csv")
        assert (result["forgotten"], result["rejected"], result["counts"]) == (2, 0, (0, 0, 0))
        assert "left out 2 edges" in result["warnings"] and "Zebedee" not in result["warnings"]
    assert rejects(rekeyed) == ""


@pytest.mark.parametrize("has_his_row", [True, False])
def test_beside_their_nodes_only_the_edges_without_one_are_left_out(rekeyed, has_his_row):
    people = PEOPLE if has_his_row else PEOPLE.replace("4711,Zebedee,40\n", "")
    files = (rekeyed.write("calls.csv", CALLS + "Cy,Ann,8\n"),
             rekeyed.write("people.csv", people + "14,Cy,20\n"))
    done = rekeyed.run("import", *files, *REJECTS)
    assert "Calls: 4 rows, 2 forgotten, +1 ~0 -0" in done.stdout
    assert (done.stderr == "", rejects(rekeyed)) == (has_his_row, "")


def test_a_bad_row_is_known_by_the_former_key(rekeyed):
    result = rekeyed.take(PEOPLE.replace("40", "forty"), *REJECTS, name="people.csv")
    assert (result["forgotten"], rejects(rekeyed)) == (1, "")


def test_a_bad_edge_without_a_key_is_known_by_its_end(new):
    new.take(PEOPLE, name="people.csv")
    calls = "caller,callee,minutes\n12,13,7\n4711,12,5\n"
    new.take(calls, *EDGE, "--no-key", "--column", "minutes:I64", name="calls.csv")
    rewrite(new, "--forget", "People:4711")
    result = new.take(calls.replace("5", "five"), *REJECTS, name="calls.csv")
    assert (result["forgotten"], rejects(new)) == (1, "")
