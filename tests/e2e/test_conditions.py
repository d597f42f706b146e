"""Conditions on the change itself: old and new, arithmetic, in, contains, matches and paths."""

import operator
import random
from fractions import Fraction

import pytest
from outcomes import refused, rows
from support import Graph

SCHEMA = """node A @evolving {
  k: String @key  n: I64?  price: F64?  "Unit Price": F64?  name: String?  tags: [String]?
  day: Date?  meta: Json?  "meta.own": I32?  old: I32?  abs: I32?  in: I32?
}"""
BIG = 2**62
BEFORE = {
    "a": {"n": BIG, "price": 100.0, "Unit Price": 51.5, "name": "Old Mill", "tags": ["x"],
          "day": "2026-01-01", "meta": {"at": 1, "geo": {"lat": 1.5}, "own": 7}, "meta.own": 1},
    "b": {"n": 4, "price": 10.0, "Unit Price": 2.0, "name": 'a "b"', "tags": ["x", "y,z"],
          "day": "2026-01-02", "meta": {"at": 1, "geo": {"lat": 2}, "a b": [1, {"c": "]"}]}},
    "gone": {"n": 0, "price": 1.0, "old": 1, "abs": 2, "in": 3},
}
AFTER = {
    "a": {**BEFORE["a"], "n": BIG + 1, "price": 90.0, "Unit Price": 51.501,
          "meta": {"geo": {"lat": 1.5}, "own": 7, "at": 2}},
    "b": {**BEFORE["b"], "price": 8.0, "Unit Price": 2.002, "tags": ["y,z"], "day": "2026-02-01",
          "meta": {"at": 2, "geo": {"lat": 3}, "a b": [1, {"c": "]"}]}},
    "new": {"n": 2, "price": 0.3, "name": "mill", "meta": "plain"},
}


def load(graph, state):
    graph.load([{"type": "A", "data": {"k": k, **data}} for k, data in state.items()],
               mode="overwrite")


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    graph = Graph(tmp_path_factory.mktemp("changed"), SCHEMA)
    load(graph, BEFORE)
    load(graph, AFTER)
    return graph


def passing(graph, *flags):
    return " ".join(change["id"] for change in graph.changes("HEAD", *flags))


@pytest.mark.parametrize("where, ids", [
    ("new.price < old.price * 0.9", "b"), ("new.price <= old.price * 0.9", "a b"),
    ('abs(new."Unit Price" - old."Unit Price") > 0.001', "b"),
    ("new.n - old.n = 1", "a"), ("new.n > old.n", "a"), ("new.n = old.n", "b"),
    ("old.price = 100", "a"), ("new.price = 100", ""), ("price = 100", "a"),
    ("old.k is null", "new"), ("new.@id is null", "gone"), ("new.day > old.day", "b"),
    ("new.tags != old.tags", "b"), ("price = 0.1 + 0.2", "new"), ("price > n", "b gone"),
    ("(price + n) / 2 = 6", "b"), ("price + n / 2 = 12", "b"), ("-price = -8", "b"),
    ("price -2 - 3 = 3", "b"), ("3 > n", "gone new"), ("((n) * 2 = 8 or (n = 0))", "b gone"),
    ("price / n is null", "gone"), ("price / n < 0 or not price / n < 0", "a b new"),
    ("n in [4, 2, 9]", "b new"), ("n not in [4, 2]", "a gone"), ("n * 2 IN [8]", "b"),
    ('@id in ["a", "new"]', "a new"), ('name contains "ill"', "a new"),
    ('name contains "\\"b"', "b"), ('name not contains "Mill"', "b new"),
    ('new.tags contains "x"', "a"), ('tags contains "y"', ""), ('tags contains "y,z"', "b"),
    ('name matches "(?i)^mill"', "new"), ('name not matches "\\\\s"', "new"),
    ('new.tags[0] = "y,z"', "b"), ("new.meta.geo.lat > old.meta.geo.lat", "b"),
    ("meta.geo.lat * 2 = 3", "a"), ('meta."a b"[1].c = "]"', "b"),
    ('meta."a b" contains 1', "b"), ('meta contains "own"', "a"), ('meta contains "lai"', "new"),
    ("meta.geo is null", "gone new"), ("meta.geo.lat = n - 1", "b"),
    ("meta.own = 1", "a"), ("meta.own = 7", ""),
    ("old = 1 and abs = 2 and in = 3 and old.old = 1 and abs(abs) in [2]", "gone"),
    ('name = "price"', ""),
])
def test_a_condition(changed, where, ids):
    assert passing(changed, "--where", where) == ids


@pytest.mark.parametrize("where, column, word", [
    ("new.prise > 1", 5, "'price'"), ('price > "Unit Price" * 2', 9, 'new."Unit Price"'),
    ("name * 2 > 1", 1, "String"), ("day > name", 1, "cannot compare"), ("n in []", 7, "a value"),
    ('n in [1, "a"]', 10, "I64"), ("n in [null]", 7, "is null"), ("n contains 1", 1, "I64"),
    ('name matches "("', 14, "pattern"), ("name matches 1", 14, "String"),
    ('n matches "1"', 1, "text"), ("name.x = 1", 1, "inside"), ("2020 > 5", 1, "double quotes"),
    ("(n + 1)", 8, "is null"), ("(n = 1 and n)", 13, "is null"), ("not (n)", 8, "is null"),
    ("new.tags < old.tags", 1, "only ="), ("n not 1", 7, "'in'"), ("n + > 1", 5, "name"),
    ("-" * 5000 + "n = 1", 101, "100 levels"), ("meta" + ".a" * 5000 + " = 1", 205, "100 levels"),
    ("n = " + "abs(" * 5000, 405, "100 levels"),
], ids=lambda value: str(value)[:24])
def test_a_bad_condition_is_an_error_at_its_place(changed, where, column, word):
    said = refused(changed, "commit", "changes", "HEAD", "--where", where)
    assert said.startswith(f"error: --where:1:{column}: ") and word in said


def test_one_state_has_new_values_and_no_old_ones(changed):
    assert list(rows(changed, "--where", 'price > new."Unit Price" * 2')) == ["b"]
    assert "old" in refused(changed, "export", "--where", "old.n = 1")
    assert "old" in refused(changed, "mutate", "-e", "delete A where old.n = 1")
    for where, ids in [('k in ["b", "x", "a"]', ["a", "b"]), ("meta.geo.lat = $p + 1", ["b"]),
                       ('k contains "e" and n < 3', ["new"]), ('k in ["a"] and n = 4', [])]:
        preview = changed.mutate(f"delete A where {where}", "--dry-run", "--params", '{"p": 2}')
        assert [change["id"] for change in preview["changes"]] == ids, where


OTHERS = [f"--ignore={name}" for name in ("n", "price", "Unit Price", "tags", "day")]


@pytest.mark.parametrize("flags, ids", [
    (["--property", "meta.geo.lat"], "b"), (["--property", "A.meta.at"], "a b"),
    (["--property", "meta.a b[1].c"], ""), (["--property", 'meta."a b"'], ""),
    (["--property", "meta.own"], ""), (["--property", "tags[0]"], "b"),
    ([*OTHERS, "--ignore", "meta.at"], "b"), ([*OTHERS, "--ignore", "meta.geo"], "a b"),
    ([*OTHERS, "--ignore", "meta.at", "--ignore", "A.meta.geo.lat"], ""),
    (["--property", "meta", "--ignore", "meta.at"], "b"),
])
def test_a_path_in_property_and_ignore(changed, flags, ids):
    assert passing(changed, "--op", "update", *flags) == ids


def test_an_ignored_key_may_come_and_go(tmp_path):
    graph = Graph(tmp_path, SCHEMA)
    load(graph, {"a": {"meta": {"b": 1}}, "b": {"meta": {"a": 0, "b": 1}}, "c": {"meta": {}}})
    load(graph, {"a": {"meta": {"a": 1, "b": 1, "c": 1}}, "b": {"meta": {"b": 2}},
                 "c": {"meta": {"c": 1}}})
    assert passing(graph, "--ignore", "meta.a", "--ignore", "meta.c") == "b"
    assert "not Json" in refused(graph, "diff", "HEAD~1", "--ignore", "name.x")


def test_a_condition_follows_a_rename_and_a_conversion(tmp_path):
    graph = Graph(tmp_path, SCHEMA)
    load(graph, {"a": {"n": 10}})
    load(graph, {"a": {"n": 5}})
    graph.apply_schema(SCHEMA.replace(" n: I64?", ' count: F64? @rename_from("n")'))
    for name in ("n", "count"):
        where = f"new.{name} < old.{name} * 0.9 and old.{name} = 10"
        assert len(graph.changes("HEAD~1", "--where", where)) == 1


def test_random_arithmetic_agrees_with_exact_fractions(tmp_path):
    graph = Graph(tmp_path, SCHEMA)
    rng = random.Random(3)
    decimals = ["0.0", "0.1", "0.2", "0.3", "-0.7", "1.1", "2.0", "3.3"]
    table = {str(k): {"n": rng.randint(-3, 3), "price": float(rng.choice(decimals))}
             for k in range(10, 50)}
    load(graph, table)
    signs = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}

    def make(depth):
        form = rng.choice(["n", "price", "number", "abs", *signs, *signs][:12 if depth else 3])
        if form == "number":
            text = rng.choice(decimals)
            return text, lambda row: Fraction(text)
        if form in ("n", "price"):
            return form, lambda row: Fraction(str(row[form]))
        (left, first), (right, second) = make(depth - 1), make(depth - 1)
        if form == "abs":
            return f"abs({left})", lambda row: abs(first(row))
        return f"({left} {form} {right})", lambda row: signs[form](first(row), second(row))

    def holds(test, row):
        try:
            return test(first(row), second(row) + row["n"])
        except ZeroDivisionError:
            return False

    for _ in range(60):
        (left, first), (right, second) = make(3), make(1)
        sign, test = rng.choice([("=", operator.eq), ("<", operator.lt), (">=", operator.ge)])
        where = f"{left} {sign} {right} + n"
        wanted = [k for k, row in table.items() if holds(test, row)]
        assert list(rows(graph, "--where", where)) == wanted, where
