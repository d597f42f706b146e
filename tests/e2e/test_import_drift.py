"""Columns that come, go and change, and rows and dumps that are bad."""

import json

import pytest
from dumps import Importer
from faults import KINDS, each_fault, temporary_files
from support import json_lines

FOLLOW = ("--drift", "follow")


def table(header, count=20, **cells):
    """Rows k0, k1 and so on. `cells` gives a column's function of the row's number."""
    columns = [cells.get(name, lambda n, name=name: f"{name}{n}") for name in header.split(",")]
    return header + "\n" + "".join(
        ",".join(str(cell(n)) for cell in columns) + "\n" for n in range(count))


@pytest.mark.parametrize("later, step, least", [
    ("k,n,more\na,3,\nb,4,x\n", "add_property", "add"),
    ("k,n\na,3\nb,3.5\n", "change_property_type", "add"),
    ("k,n\na,3\nb,many\n", "change_property_type", "follow"),
    ("k,m\na,3\nb,4\n", "rename_property", "follow"),
    ("k\na\nb\n", "drop_property", "follow"),
])
def test_each_drift_takes_what_it_says_and_invents_no_update(new, later, step, least):
    new.take("k,n\na,3\n")
    assert f"--drift {least}" in new.refuse(later, "--drift", "fail", code=7)
    if least == "follow":
        new.refuse(later, code=7)
    result = new.take(later, "--drift", least)
    assert (result["steps"], result["counts"]) == ([step], (1, 0, 0))
    assert bool(result["warnings"]) == (least == "follow")
    assert [step["kind"]
            for step in new.json("commit", "changes", "HEAD")["schema_changes"]] == [step]


def test_an_integer_that_f64_would_round_makes_the_column_text(new):
    new.take("k,n\na,9007199254740993\n")
    assert "needs String" in new.refuse("k,n\nb,0.5\n", "--mode", "merge", code=7)


@pytest.mark.parametrize("differing, steps, updates", [
    (2, ["rename_property"], 2), (3, ["drop_property", "add_property"], 20)])
def test_a_rename_needs_nine_rows_in_ten(new, differing, steps, updates):
    new.take(table("k,old,blank", 30, old=lambda n: n if n < 20 else "", blank=lambda n: ""))
    values = [None if n >= 20 else -n - 1 if n < differing else n for n in range(30)]
    later = table("k,new,blank", 30, new=lambda n: "" if n >= 20 else values[n], blank=lambda n: "")
    result = new.take(later, *FOLLOW)
    assert (result["steps"], result["counts"]) == (steps, (0, updates, 0))
    rows = new.rows()
    assert [rows[f"k{n}"]["new"] for n in range(30)] == values


def test_a_rename_can_be_said_outright_and_the_flag_may_stay(new):
    new.take("k,a\nx,1\n")
    new.refuse("k,b\nx,2\n", "--rename", "a=b", "--drift", "fail", code=7)
    assert "'c'" in new.refuse("k,b\nx,2\n", "--rename", "c=b")
    assert new.take("k,b\nx,2\n", "--rename", "a=b")["steps"] == ["rename_property"]
    assert new.take("k,b\nx,2\n", "--rename", "a=b")["steps"] == []
    assert new.take("k,a\nx,2\n", *FOLLOW)["steps"] == ["rename_property"]
    assert new.take("k,a,b\nx,2,5\n")["steps"] == ["add_property"]


def test_a_column_without_values_takes_the_type_of_the_first(new):
    new.take("k,n,zip\na,,\n")
    assert new.take("k,n,zip\na,5,x\n")["steps"] == ["change_property_type"]
    new.take("k,n,zip\na,,\n")
    new.take("k,n,zip\na,6,7\n")
    assert new.rows() == {"a": {"k": "a", "n": 6, "zip": "7"}}


def test_a_json_key_that_every_shared_row_had_is_a_column(new):
    new.take('[{"k": "a", "n": 1, "s": "x"}]', name="t.json")
    assert "'n' is gone" in new.refuse('[{"k": "a", "s": "x"}]', name="t.json", code=7)
    assert "renamed to 'm'" in new.refuse('[{"k": "a", "m": 1, "s": "x"}]', name="t.json", code=7)
    result = new.take('[{"k": "a", "s": "y"}]', "--mode", "merge", name="t.json")
    assert (result["counts"], new.column("n")) == ((0, 1, 0), [1])


def test_a_json_key_that_only_some_rows_had_becomes_null(new):
    new.take('[{"k": "a", "n": 1, "s": "x"}, {"k": "c"}]', name="t.json")
    result = new.take('[{"k": "a", "s": "x"}, {"k": "c"}]', name="t.json")
    assert (result["steps"], new.column("n"), result["warnings"]) == ([], [None, None], "")
    nested = '[{"k": "a", "s": "x"}, {"k": "b", "s": [1]}]'
    assert "needs Json" in new.refuse(nested, name="t.json", code=7)
    assert new.take(nested, *FOLLOW, name="t.json")["counts"] == (1, 0, 1)


BAD = 'a0,k0\na1,k1,x,y\n"a"2,k2,x\na3,,x\na4,k4,x\nother,k4,x\n'


def test_bad_rows_are_counted_by_reason_and_shown(new):
    error = new.refuse("a,k,b\n" + BAD, "--key", "k")
    assert ("6 bad rows (duplicate key: 2, empty key: 1, text after a closing quote: 1, "
            "too few cells: 1, too many cells: 1)") in error
    assert all(f"line {n} of t.csv" in error for n in range(2, 8))


def test_a_rejected_row_deletes_nothing(new):
    new.take(table("a,k,b", 70), "--key", "k")
    before = new.rows()
    rest = table("a,k,b", 70).splitlines(keepends=True)[7:]
    bad = BAD + "a5,k5,x,y\n"
    result = new.take("a,k,b\n" + bad + "".join(rest), "--rejects", "bad.jsonl")
    assert (result["rows"], result["rejected"], result["counts"]) == (71, 7, (0, 0, 1))
    assert "bad.jsonl" in result["warnings"] and {**new.rows(), "k3": before["k3"]} == before
    rejects = json_lines((new.folder / "bad.jsonl").read_text())
    assert [(one["file"], one["line"], one["row"]) for one in rejects] == [
        ("t.csv", line, row) for line, row in enumerate(bad.splitlines(), 2)]
    assert "too few cells" in rejects[0]["reason"]
    new.take(table("a,k,b", 70), "--rejects", "bad.jsonl")
    assert (new.folder / "bad.jsonl").read_text() == ""


def test_a_rejected_row_with_no_key_decides_no_type_and_a_delete_beside_it_is_told(new):
    flags = ("--rejects", "bad.jsonl", "--max-rejects", 1)
    assert "no key" not in new.take("id,v\n1,5\n2,6\n,total\n", *flags)["warnings"]
    assert "no key can be read" in new.take("id,v\n1,5\n,total\n", *flags)["warnings"]
    assert new.column("v") == [5]


def test_a_new_row_cannot_lack_a_required_value_that_stored_ones_keep(tmp_path):
    graph = Importer(tmp_path, "node T { k: String @key  age: I64  m: String? }")
    graph.take("k,age,m\na,5,x\n")
    assert "line 3 of t.csv: T.age" in graph.refuse("k,m\na,y\nb,y\n", "--mode", "merge")
    assert graph.take("k,m\na,y\n", "--mode", "merge")["counts"] == (0, 1, 0)


def test_without_a_key_no_values_are_kept(new):
    new.take("a,b\n1,x\n", "--no-key")
    assert "'b' is gone" in new.refuse("a\n1\n", "--mode", "merge", code=7)


def test_a_declaration_follows_its_column_and_never_narrows(new):
    new.take("k,v,s\na,1,x\n", "--column", "v:I64")
    new.take("k,w,s\na,1,x\n", "--rename", "v=w")
    assert "bad row" in new.refuse("k,w,s\na,1.5,x\n")
    assert "--column T.s:I64" in new.refuse("k,w,s\na,1,2\n", "--column", "s:I64")
    new.take("k,w,s\na,1,2\n", "--omit", "s")
    new.take("k,w,s\na,1,2\n", "--omit", "", "--column", "s:I64")
    assert new.column("s") == [2]


def test_too_many_rejects_are_refused_and_can_be_looked_at(new):
    dump, flags = "k,a\nx,1\ny\n", ("--rejects", "bad.jsonl")
    assert "--max-rejects 10%" in new.refuse(dump, *flags, code=7)
    assert len(json_lines((new.folder / "bad.jsonl").read_text())) == 1
    assert "which is the input" in new.refuse(dump, "--rejects", "t.csv")
    assert new.take(dump, *flags, "--max-rejects", 1)["rejected"] == 1
    assert new.take(dump, "--pad")["counts"] == (1, 0, 0)


@pytest.mark.parametrize("pick, value", [("first", 1), ("last", 3)])
def test_one_of_the_rows_with_a_key_can_be_picked(new, pick, value):
    result = new.take('id,a,b\nx,1,5"\nx,2,5"\nx,3,5"\n', "--on-duplicate", pick)
    assert new.rows() == {"x": {"id": "x", "a": value, "b": '5"'}}
    assert "2 rows" in result["warnings"]


def test_a_rejected_edge_goes_with_its_end(new):
    files = new.write("stops.csv", "id\n1\n2\n3\n"), new.write("way.csv", "a,b,n\n1,2,5\n2,3,6\n")
    new.run("import", *files, "--edge", "Way", "--src", "a:Stops", "--dst", "b:Stops")
    new.write("stops.csv", "id\n1\n2\n")
    new.write("way.csv", "a,b,n\n1,2\n2,3,6\n1,9,7\n")
    result = new.json("import", *files, "--rejects", "bad.jsonl", "--max-rejects", 3)
    assert [(type["rejected"], type["delete"]) for type in result["types"]] == [(0, 1), (3, 1)]
    assert new.rows("--type", "Way") == {'["1","2"]': {"n": 5}}


def test_guards_against_a_dump_that_is_cut_or_garbled(new):
    new.take(table("k,a", 10))
    assert "over half" in new.refuse(table("k,a", 4), code=7)
    new.refuse(table("k,a", 9), "--max-deletes", 0, code=7)
    assert "--max-changes 50%" in new.refuse(table("k,a", 10, a=str), "--max-changes", "50%",
                                             code=7)
    shown = new.run("import", new.write("t.csv", "k,a\n"), "--dry-run", "--stat", code=7).stdout
    assert "+0 ~0 -10" in shown
    assert new.take("k,a\n", "--max-deletes", "100%")["counts"] == (0, 0, 10)


def test_a_failed_import_leaves_no_step_and_no_branch(new):
    new.take("k,a\nx,1\n")
    schema = new.schema()
    new.refuse("k,a,b\nx,1.5,1\nx,2,2\n", "--branch", "draft", "--from", "main")
    assert new.schema() == schema and new.json("branch", "list") == {"branches": ["main"]}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("first", [True, False], ids=["first", "next"])
def test_an_import_that_is_stopped_at_any_step_is_whole_or_absent(new, kind, first):
    def state_of(graph):
        return graph.path.exists() and (graph.json("journal", "verify")["events"],
                                        json.dumps(graph.export()))

    if not first:
        new.take("k,a\nx,1\n")
    old, outcomes = state_of(new), set()
    for copy, done, _ in each_fault(new, kind, "import", new.write("t.csv", "k,a,b\nx,1.5,y\n")):
        state = state_of(copy)
        outcomes.add(state)
        assert state != old or done.returncode != 0
        assert kind == "kill" or temporary_files(copy.folder) == []
    new.run("import", "t.csv")
    assert outcomes == {old, state_of(new)}


@pytest.mark.parametrize("header, row, deletes", [
    ("k,n,v", "k1,1,x,y", 1), ("k,n,v", "k9,1", 1), ("n,k,v", "1,k1", 1),
    ("k,n,v", "k1;1;x", 0), ("k,n,v", "k, 1,1,x", 0), ("n,k,v", "1,5,k1,x", 0),
    ("n,k,v", "1,k0,k1,x", 0), ("k,n,v", 'k1,"1\nk2,2,"x', 0)])
def test_a_bad_row_spares_its_key_and_a_garbled_key_spares_all(new, header, row, deletes):
    new.take(table(header, 3), "--key", "k")
    night = table(header, 1 if "k9" not in row else 2) + row + "\n"
    result = new.take(night, "--rejects", "bad.jsonl", "--max-rejects", 1)
    assert result["counts"] == (0, 0, deletes) and "k1" in new.rows()
    assert ("nothing is deleted" in result["warnings"]) == (deletes == 0)


@pytest.mark.parametrize("night, cause", [
    ("id,n\n1,12345\n2,12", "lacks 1 stored row"),
    ("id,n\n1,12345\n2,12345\n3,12", "changes its last row")])
def test_a_download_that_ends_inside_a_cell_is_refused(new, night, cause):
    new.take("id,n\n1,12345\n2,12345\n3,12345\n")
    assert cause in new.refuse(night, code=7)
    assert "cut off" in new.take(night, *FOLLOW)["warnings"]
    assert new.take("id,n\n1,7")["warnings"] == ""


def test_a_missing_line_end_alone_is_no_cut(new):
    new.take("id,n\n1,5\n2,6\n")
    result = new.take("id,n\n1,7\n2,6")
    assert (result["counts"], result["warnings"]) == ((0, 1, 0), "")


@pytest.mark.parametrize("first, night, cause", [
    ("id,ean\n1,0401\n2,x\n", "id,ean\n1,401\n2,x\n", "leading zeros"),
    ("id,ean\n1,4006381333931\n2,x\n", "id,ean\n1,4.00638E+12\n2,x\n", "exponent"),
    ("id,f\n1,4006381333931.5\n", "id,f\n1,4.00638E+12\n", "exponent"),
    ("zip,n\n0417,5\n9,6\n", "zip,n\n417,5\n9,6\n", "leading zeros"),
    (table("day,n", day=lambda n: f"2026-03-{n + 1:02}"),
     table("day,n", day=lambda n: f"3/{n + 1}/26"), "date"),
    (table("k,n"), table("k,n", k=lambda n: f"K{n}" if n < 2 else f"k{n}"), "case")])
def test_a_respelling_that_loses_digits_or_changes_keys_is_refused(new, first, night, cause):
    new.take(first)
    error = new.refuse(night, code=7)
    assert cause in error and "line 2 of t.csv" in error and "--drift follow" in error
    assert cause in new.take(night, *FOLLOW)["warnings"]


def test_any_other_respelling_is_committed_and_told(new):
    new.take("k,s\na,café\nb,x\nc,y\n")
    result = new.take("k,s\na,cafe\u0301\nb,x \nC,y\n")
    assert result["counts"] == (1, 2, 1)
    assert all(cause in result["warnings"] for cause in ("Unicode form", "blanks", "case"))


def test_a_fraction_that_a_float_would_respell_needs_text(new):
    new.take("id,v\n1,3.1\n2,3.9\n")
    night = "id,v\n1,3.10\n2,3.9\n"
    assert "needs String" in new.refuse(night, code=7)
    assert new.take(night, "--column", "v:F64")["counts"] == (0, 0, 0)


@pytest.mark.parametrize("first, cell, code, hint", [
    ("4000", "4.000", 1, "--decimal-mark"), ("1.5", "2,5", 7, "--decimal-mark comma"),
    ("2026-03-14", "3/14/26", 7, "short year")])
def test_a_value_in_another_spelling_gets_its_cause_first(new, first, cell, code, hint):
    new.take(f"id\tv\n1\t{first}\n")
    assert hint in new.refuse(f"id\tv\n1\t{cell}\n", code=code).splitlines()[1]


def test_thousands_of_renamed_columns_are_found(new):
    def wide(prefix):
        return "id," + ",".join(f"{prefix}{n}" for n in range(1500)) + "\n1" + ",x" * 1500 + "\n"

    new.take(wide("a"))
    result = new.take(wide("b"), *FOLLOW)
    assert (result["steps"].count("rename_property"), result["counts"]) == (1500, (0, 0, 0))
