"""Who a change of schema stops, and what a reader who is carried gets."""

import pytest
from outcomes import brief, clean, commit_ids, committed, fork, merge, poll, refused, rows
from saved import saved_graph
from support import Graph

FLAG = "--schema-changes"


def schema(loose="a: I32?", plain="a: I32?", note="@evolving", more=""):
    return (f"node Loose {note} {{ k: String @key {loose} }}"
            f"node Plain {{ k: String @key {plain} }} {more}")


@pytest.fixture
def graph(tmp_path):
    graph = Graph(tmp_path, schema())
    graph.mutate('insert Loose { k: "l", a: 5 } insert Plain { k: "p", a: 5 }')
    return graph


def steps(graph, *command):
    """The lines for steps in a command's text."""
    lines = graph.run(*(command or ("commit", "changes", "HEAD")), FLAG).stdout.splitlines()
    return [line.removeprefix("schema: ") for line in lines if line.startswith("schema: ")]


def kinds(block):
    return [step["kind"] for step in block.get("schema_changes", [])]


READS = [("commit", "changes", "HEAD"), ("diff", "HEAD~1"),
         ("branch", "diff", "main", "--into", "old"),
         ("changes", "poll", "--start", "after:HEAD~1")]


@pytest.mark.parametrize("source, code", [
    (schema(loose="a: I32? b: Bool?"), 0), (schema(loose=""), 0), (schema(loose="a: String?"), 0),
    (schema(loose='b: I32? @rename_from("a")'), 0),
    (schema(plain="a: I32? b: Bool?"), 5), (schema(plain="a: I64?"), 5),
    (schema(loose="", plain=""), 5), (schema(loose="", note=""), 5),
    (schema(loose="").replace("node Plain", "node Plain @evolving").replace("a: I32?", ""), 5),
    ("node Plain { k: String @key a: I32? }", 5),
])
def test_only_the_properties_of_an_evolving_type_are_carried_unasked(graph, source, code):
    fork(graph, "old")
    graph.apply_schema(source)
    for command in READS:
        done = graph.run(*command, code=code)
        assert "schema: " in done.stdout if code == 0 else FLAG in done.stderr
        assert steps(graph, *command)
    check = ("commit", "check", "HEAD", "--max-changes", 9)
    assert "--allow-schema-change" in graph.run(*check, code=5).stderr
    graph.run(*check, "--allow-schema-change")


def test_a_stuck_reader_adds_the_flag_and_goes_on(graph):
    cursor = poll(graph)["cursor"]
    commits = [committed(graph.apply_schema(schema(plain="a: I32? b: Bool?"))),
               committed(graph.mutate('update Plain set { b: true } where k = "p"'))]
    poll(graph, "--cursor", cursor, code=5)
    page = poll(graph, "--cursor", cursor, FLAG)
    assert commit_ids(page) == commits
    assert [kinds(block) for block in page["blocks"]] == [["add_property"], []]
    assert "schema_changes" not in page["blocks"][1]
    assert poll(graph, "--cursor", page["cursor"])["caught_up"]


def test_a_step_that_stops_nobody_is_shown_only_if_asked_for_or_evolving(graph):
    graph.apply_schema(schema(plain='a: I32 @description("x") @unique', more="node New {}"))
    assert "schema_changes" not in graph.json("commit", "changes", "HEAD")
    assert steps(graph) == ["change type of Plain.a: I32? -> I32", "add type New",
                            "add constraint @unique(a) on Plain", "update notes of Plain.a"]
    graph.run("diff", "HEAD~1", "--exit-code")
    graph.run("diff", "HEAD~1", "--exit-code", FLAG, code=7)
    graph.apply_schema(schema(loose="a: I32? @unique", plain='a: I32 @description("x") @unique',
                              more="node New {}"))
    assert kinds(graph.json("commit", "changes", "HEAD")) == ["add_constraint"]


@pytest.mark.parametrize("note", ["", '@evolving @import_key("k")'])
def test_changing_the_note_is_metadata(graph, note):
    assert [step["kind"] for step in graph.apply_schema(schema(note=note))["steps"]] == [
        "update_type_metadata"]
    assert graph.changes() == []


def test_steps_are_those_of_the_plan_in_the_order_in_which_they_apply(graph):
    graph.apply_schema(schema(loose="a: I32? z: Bool?"))
    ids = {type["name"]: type["id"] for type in graph.json("schema", "show", "--types")["types"]}
    planned = graph.apply_schema(
        schema(loose='a: Bool? m: F64? @rename_from("a")', plain="").replace(
            "node Plain", 'node Bare @rename_from("Plain")'))["steps"]
    block = graph.json("commit", "changes", "HEAD", FLAG)
    assert steps(graph) == [
        "drop property Bare.a", "drop property Loose.z", "rename type Plain -> Bare",
        "rename property Loose.a -> m", "change type of Loose.m: I32? -> F64?",
        "add property Loose.a: Bool?"]
    assert [step.pop("type_id") for step in block["schema_changes"]] == [
        ids[name] for name in ("Plain", "Loose", "Plain", "Loose", "Loose", "Loose")]
    assert sorted(block["schema_changes"], key=str) == sorted(planned, key=str)
    assert block["renamed_types"] == [{"id": ids["Plain"], "from": "Plain", "to": "Bare"}]
    assert block["changes"] == []
    assert rows(graph) == {"l": {"a": None, "k": "l", "m": 5.0}, "p": {"k": "p"}}
    assert steps(graph, "commit", "changes", "HEAD", "--type", "Plain") == [
        "drop property Bare.a", "rename type Plain -> Bare"]
    assert steps(graph, "commit", "changes", "HEAD", "--kind", "edge") == []
    assert steps(graph, "commit", "changes", "HEAD", "--stat") == steps(graph)


def test_each_step_starts_from_what_the_one_before_has_left(graph):
    graph.apply_schema(schema(loose="e: enum(a)?"))
    graph.mutate('update Loose set { e: "a" } where k = "l"')
    graph.apply_schema(schema(loose="e: enum(a, b)"))
    assert steps(graph) == ["extend enum Loose.e: +b",
                            "change type of Loose.e: Enum(a|b)? -> Enum(a|b)"]


def test_steps_are_on_the_first_page_only(graph):
    fork(graph, "side")
    graph.apply_schema(schema(loose="a: F64?"), "--branch", "side")
    graph.mutate('insert Loose { k: "m" } insert Loose { k: "n" }', "--branch", "side")
    merge(graph, "side")
    for command in READS[:2]:
        first = graph.json(*command, "--limit", 1, "--one-page")
        second = graph.json(*command, "--page-token", first["next_page_token"])
        assert (kinds(first), kinds(second)) == (["change_property_type"], [])
        assert brief(first["changes"] + second["changes"]) == ["insert Loose m", "insert Loose n"]


def test_a_range_has_the_net_steps_and_compares_after_converting(graph):
    start = graph.head()
    graph.apply_schema(schema(plain='b: I32? @rename_from("a")'))
    graph.apply_schema(schema(plain='a: I32? @rename_from("b")'))
    assert graph.run("diff", start, FLAG, "--exit-code").returncode == 0
    graph.apply_schema(schema(plain="a: F64?", loose="a: String?"))
    graph.apply_schema(schema(plain="a: F64?", loose="a: Json?"))
    graph.mutate('update Plain set { a: 6 } where k = "p" update Loose set { a: 5 } where k = "l"')
    graph.mutate('update Plain set { a: 5 } where k = "p"')
    assert steps(graph, "diff", start) == [
        "change type of Loose.a: I32? -> String?", "change type of Loose.a: String? -> Json?",
        "change type of Plain.a: I32? -> F64?"]
    [change] = graph.json("diff", start, FLAG)["changes"]
    assert [change[side]["properties"]["a"] for side in ("before", "after")] == ["5", 5]


def test_two_properties_that_traded_names_are_renamed_at_once(graph):
    graph.apply_schema(schema(loose="a: I32? b: Bool?"))
    graph.apply_schema(schema(loose='c: I32? @rename_from("a") b: Bool?'))
    graph.apply_schema(schema(loose='c: I32? a: Bool? @rename_from("b")'))
    graph.apply_schema(schema(loose='b: I32? @rename_from("c") a: Bool?'))
    assert steps(graph, "diff", "HEAD~3") == ["rename property Loose.b -> a",
                                              "rename property Loose.a -> b"]
    assert rows(graph)["l"] == {"a": None, "b": 5, "k": "l"}


def test_a_diff_back_in_time_has_the_inverse_steps(graph):
    graph.apply_schema("node Loose @evolving { k: String @key b: Bool? }")
    answer = graph.json("diff", "HEAD", "HEAD~1", FLAG)
    assert kinds(answer) == ["drop_property", "add_type", "add_property"]
    assert brief(answer["changes"]) == ["update Loose l", "insert Plain p"]


def test_a_hard_drop_stays_a_gap(graph):
    graph.apply_schema(schema(loose=""), "--allow-data-loss")
    poll(graph, "--start", "beginning", FLAG, code=6)
    graph.run("diff", "HEAD~1", FLAG, code=6)


def test_a_name_that_another_type_had_stops_a_reader_who_selects_by_name(graph):
    loose = "node Loose { k: String @key a: I32? }"
    graph.apply_schema(loose)
    graph.apply_schema(loose.replace("Loose", 'Plain @rename_from("Loose")'))
    assert steps(graph) == ["rename type Loose -> Plain"]
    done = graph.run("commit", "changes", "HEAD", FLAG, "--type", "Plain", code=5)
    assert "baseline" in done.stderr


def test_another_actor_s_steps_come_without_changes_actor_or_message(graph):
    fork(graph, "side")
    graph.apply_schema(schema(loose=""), "--branch", "side")
    graph.mutate('insert Loose { k: "secret" }', "--branch", "side")
    merge(graph, "side", "main", "--as", "ops", "-m", "private words")
    [block] = poll(graph, "--start", "after:HEAD~1", "--principal", "editor")["blocks"]
    assert (kinds(block), block["changes"]) == (["drop_property"], [])
    assert "ops" not in str(block) and "private" not in str(block)


def test_a_boundary_of_format_1_is_carried_without_an_upgrade(tmp_path):
    graph, _ = saved_graph(tmp_path)
    before = graph.path.read_bytes()
    graph.run("commit", "changes", "HEAD~3", code=5)
    expected = ["drop property Shop.fax", "add property Shop.phone: String?"]
    assert steps(graph, "commit", "changes", "HEAD~3") == expected
    assert steps(graph, "changes", "poll", "--start", "after:HEAD~4") == expected
    assert steps(graph, "diff", "HEAD~4", "HEAD~2") == expected
    [change] = graph.json("diff", "HEAD~4", "HEAD~2", FLAG)["changes"]
    assert change["after"]["properties"] == {**change["before"]["properties"], "phone": "34"}
    assert graph.path.read_bytes() == before


def test_values_of_format_1_are_converted(tmp_path):
    graph, _ = saved_graph(tmp_path)
    source = graph.json("schema", "show")["schema_source"]
    graph.apply_schema(source.replace("staff: I32?", "staff: String?"))
    merge(graph, "trial")
    assert rows(graph)["mill"]["staff"] == "-1" and "forge" in rows(graph)
    assert "@unique" in refused(graph, "mutate", "-e", 'insert Shop { name: "x", licence: 8 }')
    assert graph.json("journal", "verify")["ok"]


def test_a_revert_undoes_changes_and_never_steps(graph):
    fork(graph, "side")
    graph.apply_schema(schema(plain="a: F64? b: Bool?"), "--branch", "side")
    graph.mutate('update Plain set { a: 1.5, b: true } where k = "p"', "--branch", "side")
    merge(graph, "side")
    graph.run("commit", "revert", "HEAD")
    assert graph.run("export", "--type", "Plain").stdout.endswith('{"a":5.0,"b":null,"k":"p"}}\n')
    graph.apply_schema(schema(loose="", plain="a: F64? b: Bool?"))
    text = refused(graph, "commit", "revert", "HEAD", code=5)
    assert "dropped data: drop property 'Loose.a'" in text


def test_a_commit_with_steps_and_changes_has_a_digest(graph):
    fork(graph, "side")
    graph.apply_schema(schema(plain=""), "--branch", "side")
    graph.mutate('insert Plain { k: "q" }', "--branch", "side")
    assert graph.run("branch", "merge", "side").stdout.endswith(": +1 ~0 -0\n")
    assert len(graph.json("journal", "list")["events"][-1]["changes_sha256"]) == 64
    assert graph.json("journal", "verify")["ok"]


def test_an_old_schema_can_be_shown_even_after_a_cleanup(graph):
    graph.apply_schema(schema(plain=""))
    clean(graph, 0)
    assert graph.json("schema", "show", "--at", "HEAD~1") == {"schema_source": schema()}
    assert ["schema" in line for line in graph.run("log").stdout.splitlines()][:2] == [True, False]


def test_the_list_of_types(tmp_path):
    graph = Graph(tmp_path, 'node A @evolving { "Nº": I32 @key j: Json? }'
                            "edge E: A -> A { w: [F32]? @key(@src, @dst) }")
    types = graph.json("schema", "show", "--types")["types"]
    text = graph.run("schema", "show", "--types").stdout
    assert all(type.pop("id") in text for type in types)
    assert types == [
        {"kind": "node", "name": "A", "evolving": True, "key": ["Nº"],
         "properties": [{"name": "Nº", "type": "I32"}, {"name": "j", "type": "Json?"}]},
        {"kind": "edge", "name": "E", "evolving": False, "from": "A", "to": "A",
         "key": ["@src", "@dst"], "properties": [{"name": "w", "type": "[F32]?"}]}]


def blamed(graph):
    lines = graph.json("history", "Loose", "l", "--blame")["properties"]
    return {line["property"]: (line["value"], line["cause"]["graph_commit_id"]) for line in lines}


def test_history_and_blame_of_a_property_that_was_converted_dropped_and_added(graph):
    inserted = graph.head()
    added = committed(graph.apply_schema(schema(loose="a: String? b: Bool?")))
    assert blamed(graph) == {"a": ("5", inserted), "b": (None, added), "k": ("l", inserted)}
    updated = committed(graph.mutate('update Loose set { a: "six" } where k = "l"'))
    graph.apply_schema(schema(loose="b: Bool?"))
    again = committed(graph.apply_schema(schema(loose="a: I32? b: Bool?")))
    assert blamed(graph)["a"] == (None, again)
    history = graph.json("history", "Loose", "l")
    assert commit_ids(history) == [updated, inserted]
    [update], [insert] = (block["changes"] for block in history["blocks"])
    assert (update["before"]["properties"]["a"], insert["after"]["properties"]["a"]) == ("5", 5)


def test_a_plan_warns_of_boundaries_and_of_a_refusal(graph):
    def warnings(source, *flags):
        done = graph.run("schema", "plan", "--schema", "-", *flags, input=source)
        return done.stderr.splitlines()

    assert warnings(schema(loose="", more="node New {}")) == []
    [boundary] = warnings(schema(plain="", loose=""))
    assert "boundary" in boundary and "drop property 'Plain.a'" in boundary
    [refusal] = warnings(schema(plain="a: I32? @range(a, 6..)"))
    assert "would be refused: @range violation on Plain.a" in refusal
    graph.run("tag", "create", "v1")
    [refusal] = warnings(schema(loose=""), "--allow-data-loss")
    assert "would be refused" in refusal and "tag 'v1'" in refusal
