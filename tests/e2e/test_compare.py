"""`diff` of two files, and as git's diff driver."""

import collections
import csv
import gzip
import io
import json
import random
import subprocess
import zipfile

import pytest
from dumps import Repository
from support import environment, run

OLD = "k,name,n\na,Mill,1\nb,Bakery,2\nc,Kiosk,3\n"
NEW = "k,name,n\nb,Bakery,5\na,Mill,1\nd,Cafe,4\n"


class Files:
    def __init__(self, folder):
        self.folder = folder

    def run(self, old, new, *flags, names=("a.csv", "t.csv"), **options):
        for name, content in zip(names, (old, new)):
            (self.folder / name).write_bytes(content.encode() if isinstance(content, str)
                                             else content)
        return run("diff", *names, *flags, cwd=self.folder, **options)

    def changes(self, *args, **options):
        """Each as (op, id, before, after); `steps` and `said` are set too."""
        done = self.run(*args, "--json", **options)
        body = json.loads(done.stdout)
        self.steps = [step["kind"] for step in body.get("schema_changes", [])]
        self.said = done.stderr
        return [(c["op"], c["id"], c.get("before", {}).get("properties"),
                 c.get("after", {}).get("properties")) for c in body["changes"]]

    def brief(self, *args, **options):
        return [f"{op} {id}" for op, id, *_ in self.changes(*args, **options)]


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def test_it_needs_no_store_leaves_none_and_names_the_key(files):
    assert files.changes(OLD, NEW) == [
        ("update", "b", {"k": "b", "name": "Bakery", "n": 2}, {"k": "b", "name": "Bakery", "n": 5}),
        ("delete", "c", {"k": "c", "name": "Kiosk", "n": 3}, None),
        ("insert", "d", None, {"k": "d", "name": "Cafe", "n": 4})]
    assert files.said == "T is matched by k\n"
    assert sorted(path.name for path in files.folder.iterdir()) == ["a.csv", "t.csv"]


@pytest.mark.parametrize("format", "pretty text jsonl csv rows debezium dot markdown html".split())
def test_every_format(files, format):
    assert "d" in (out := files.run(OLD, NEW, "--format", format).stdout) and "Mill" not in out
    assert format == "dot" or "Cafe" in out


def test_filters_and_the_exit_code(files):
    for flags, wanted in [(["--where", "new.n > old.n * 2"], ["update b"]),
                          (["--id", "c"], ["delete c"]),
                          (["--op", "insert", "--type", "T"], ["insert d"]),
                          (["--ignore", "n"], ["delete c", "insert d"]),
                          (["--omit", "n"], ["delete c", "insert d"])]:
        assert files.brief(OLD, NEW, *flags) == wanted
    files.run(OLD, NEW, "--exit-code", code=7)
    files.run(OLD, NEW, "--exit-code", "--id", "a")
    files.run(OLD, 'n,k,name\r\n3,c,"Kiosk"\r\n1,a,Mill\r\n2,b,Bakery', "--exit-code")
    assert "nope" in files.run(OLD, NEW, "--where", "nope = 1", code=1).stderr


def test_the_key_is_the_one_that_both_files_show(files):
    old = "rank,team,points\n" + "".join(f"r{n},t{n},{n % 3}\n" for n in range(6))
    new = "rank,team,points\n" + "".join(f"s{n},t{n},{n % 3}\n" for n in range(6))
    assert len(files.brief(old, new)) == 6 and "by team" in files.said
    assert len(files.brief(old, new, "--key", "rank")) == 12


def test_both_files_decide_a_column_s_type(files):
    assert files.changes("k,v\na,x\nb,1.5\n", "k,v\na,x\nb,1.50\n")[0][2:] == (
        {"k": "b", "v": "1.5"}, {"k": "b", "v": "1.50"})
    assert files.brief("k,v\na,1\nb,NA\n", "k,v\na,x\nb,NA\n") == ["update a"]
    assert files.brief("k,v\na,1\nb,2\n", "k,v\na,1.0\nb,2.5\n") == ["update b"]
    assert files.steps == []


def test_columns_that_come_go_or_are_renamed(files):
    assert files.brief(OLD,
                       OLD.replace("name", "title")) == [] and files.steps == ["rename_property"]
    assert files.brief(OLD, OLD.replace("k,", "code,", 1).replace("3", "4")) == ["update c"]
    assert files.steps == ["rename_property"] and "by code" in files.said
    assert files.changes(OLD, "k,name,m\na,Mill,\nb,Bakery,x\nc,Kiosk,\n") == [
        ("update", "b", {"k": "b", "name": "Bakery", "m": None},
         {"k": "b", "name": "Bakery", "m": "x"})]
    assert files.steps == ["drop_property", "add_property"]
    files.run(OLD, "k,name\na,Mill\nb,Bakery\nc,Kiosk\n", "--exit-code", code=7)
    assert files.brief("k,a\nx,1\n", "k,b\nx,2\n", "--rename", "a=b") == ["update x"]
    assert "only one" in files.run("k,a\nx,1\n", "k,b\nx,2\n", "--key", "b", code=1).stderr


def test_renamed_columns_are_paired_by_their_best_agreement(files):
    old = "".join(f"k{n},{n},{n or 99}\n" for n in range(20))
    new = "".join(f"k{n},{n or 99},{n}\n" for n in range(20))
    assert files.brief("k,a,b\n" + old, "k,c,d\n" + new) == []
    assert files.steps == ["rename_property"] * 2


def test_rows_with_no_key_all_count(files):
    changes = files.changes("a,b\n1,x\n1,x\n1,x\n2,y\n", "a,b\n2,y\n1,x\n2,y\n")
    assert sorted((op, (old or new)["a"]) for op, _, old, new in changes) == [
        ("delete", 1), ("delete", 1), ("insert", 2)]
    assert len({id for _, id, *_ in changes}) == 3 and "no key" in files.said


def test_a_row_that_repeats_or_lacks_the_key_is_not_lost(files):
    assert files.brief(OLD, OLD + "a,Mill,9\n", "--key", "k") == ["insert a"]
    assert "not unique" in files.said
    assert files.brief(OLD, OLD + "a,Mill,9\n", "--key", "k", "--on-duplicate",
                       "last") == ["update a"]
    assert files.brief(OLD, OLD + "a,Mill,9\n", "--key", "k", "--on-duplicate", "first") == []
    [(op, _, _, row)] = files.changes(OLD, OLD + ",Nobody,9\n", "--key", "k")
    assert (op, row["name"]) == ("insert", "Nobody")


def test_a_bad_row_stops_it_only_if_it_differs(files):
    assert files.brief(OLD + "z,Short\n", NEW + "z,Short\n") == ["update b", "delete c", "insert d"]
    done = files.run(OLD, OLD + "z,Short\n", code=1)
    assert done.stdout == "" and "line 5 of t.csv" in done.stderr and "--pad" in done.stderr
    assert files.brief(OLD, OLD + "z,Short\n", "--pad") == ["insert z"]


def zipped(**members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.txt", text)
    return out.getvalue()


def test_other_kinds_of_file(files):
    as_json = json.dumps(
        {"rows": [{**row, "n": int(row["n"])} for row in csv.DictReader(io.StringIO(NEW))]})
    wanted = files.changes(OLD, NEW)
    assert files.changes(gzip.compress(OLD.encode()), as_json,
                         names=("a.csv.gz", "t.json")) == wanted
    assert files.changes(OLD.replace(",", "~"), NEW, "--convert", "tr '~' ,") == wanted
    old, new = zipped(stops=OLD, gone="k,n\nx,1\n"), zipped(stops=NEW, trips="k,n\ny,1\n")
    body = json.loads(files.run(old, new, "--json", names=("a.zip", "b.zip")).stdout)
    assert sorted((c["type"]["name"], c["op"]) for c in body["changes"]) == [
        ("Gone", "delete"), ("Stops", "delete"), ("Stops", "insert"), ("Stops", "update"),
        ("Trips", "insert")]
    assert "insert" in run("diff", "/dev/null", "-", input=OLD, cwd=files.folder).stdout


def test_a_json_key_is_gone_only_if_every_row_had_it(files):
    names = {"names": ("a.jsonl", "t.jsonl")}
    assert files.brief('{"id":1,"x":1}\n{"id":2}\n', '{"id":1}\n{"id":2}\n',
                       **names) == ["update 1"]
    assert files.steps == []
    assert files.brief('{"id":1,"x":1}\n{"id":2,"x":1}\n', '{"id":1}\n{"id":2}\n', **names) == []
    assert files.steps == ["drop_property"]
    assert files.brief("[]", '[{"id":1}]', names=("a.json", "t.json")) == ["insert 1"]
    assert files.brief("[]", "[]", names=("a.json", "t.json")) == []


def test_a_name_that_is_a_file_and_a_commit(market):
    for name, text in [("main", OLD), ("t.csv", NEW)]:
        (market.folder / name).write_text(text)
    assert "./main" in market.run("diff", "main", "t.csv", code=2).stderr
    assert len(market.json("diff", "./main", "t.csv")["changes"]) == 3
    assert market.json("diff", "main~1", "main")["changes"] == market.changes()
    assert "u.csv" in market.run("diff", "t.csv", "u.csv", code=1).stderr
    assert "two files" in market.run("diff", "HEAD~1", "--key", "k", code=2).stderr


def test_a_key_that_only_seems_unique_in_a_sample_is_given_up(files):
    rows = [f"s{n % 20000},{n // 20000},{'x' * 60},{n % 7}\n" for n in range(40000)]
    old = "station,day,note,v\n" + "".join(rows)
    assert files.brief(old, old.replace(rows[30000], rows[30000][:-2] + "9\n")) == [
        'update ["1","s10000"]']


@pytest.mark.parametrize("seed", range(12))
def test_the_changes_turn_one_random_file_into_the_other(files, seed):
    rng = random.Random(seed)
    size = 9000 if seed == 0 else rng.randint(1, 30)
    cells = ["", "x", "a,b", 'q"q', "two\nlines", "é" * 90]

    def row(key):
        return (f"k{key}", rng.choice(cells), rng.choice(cells))

    keys = range(size) if seed % 3 < 2 else [rng.randrange(4) for _ in range(size)]
    old = [("first", "x", "x"), *map(row, keys)]
    new = [old[0], *(row(one[0][1:]) if rng.random() < 0.2 else one for one in old[1:]
                     if rng.random() < 0.9),
           row(size)]
    rng.shuffle(new)

    def text(rows, order):
        out = io.StringIO()
        csv.writer(out).writerows([one[at] for at in order] for one in [("k", "a", "b"), *rows])
        return out.getvalue()

    state = collections.Counter(old)
    for _, _, *images in files.changes(text(old, (0, 1, 2)),
                                       text(new, (0, 2, 1) if seed % 2 else (0, 1, 2))):
        assert images[0] != images[1]
        for image, sign in zip(images, (-1, 1)):
            if image:
                state[tuple(image[name] or "" for name in "kab")] += sign
    assert state == collections.Counter(new)


def test_git_shows_tables_through_the_driver(tmp_path):
    repository = Repository(tmp_path / "repo", "shops.csv")
    folder = repository.folder
    (folder / ".gitattributes").write_text("*.csv diff=table\n")
    repository.git("config", "diff.table.command", "omnigraph diff --git-driver --")
    many = "k,n\n" + "".join(f"key{n},1\n" for n in range(30))
    for name, text in [("gone.csv", "k,n\nleaver,1\n"), ("old.csv", many),
                       ("bad.csv", "k,n\na,1\n")]:
        (folder / name).write_text(text)
    repository.commit(OLD)
    (folder / "gone.csv").unlink()
    (folder / "old.csv").unlink()
    for name, text in [("-new.csv", "id,what\nx1,arrival\n"),
                       ("moved.csv", many.replace("key7,1", "key7,77")),
                       ("bad.csv", 'k,n\n"a,1\n')]:
        (folder / name).write_text(text)
    repository.commit(NEW)
    done = subprocess.run(["git", "diff", "-M", "HEAD~1"], cwd=folder, env=environment(), text=True,
                          capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
    for words in ("arrival", "leaver", "a/old.csv → b/moved.csv", "1 → 77", "2 → 5",
                  "bad.csv cannot be compared"):
        assert words in done.stdout
    assert "key8" not in done.stdout
    assert "conflicts" in run("diff", "--git-driver", "shops.csv").stdout
    run("diff", "--git-driver", "a", "b", code=2)
