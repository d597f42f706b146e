"""A file's history in git, as commits."""

import gzip
import shutil
import signal

import pytest
from dumps import Repository, summary
from faults import traced
from outcomes import refused
from support import run

DAY = 86400_000000
FIRST_DAY = 1614556800_000000


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repo", "data [1]/shops.csv")


def backfill(graph, repository, *flags):
    return summary(graph.run("import", "--git", repository.path, "--json", *flags))


def commits_of(graph):
    return graph.json("commit", "list")["commits"][::-1]


def test_each_version_is_a_commit_with_its_author_time_and_subject(new, repository):
    versions = ["k,n\na,1\nb,2\n", "k,m\na,1\nb,2\n", "k,m\na,x\n", "k,m\n"]
    hashes = [repository.commit(text, f"-Day {n}") for n, text in enumerate(versions)]
    result = backfill(new, repository)
    assert (result["versions_taken"], result["counts"]) == (4, (2, 1, 2))
    root, *commits = commits_of(new)
    assert [(c["actor_id"], c["created_at"], c["message"]) for c in commits] == [
        ("publisher", FIRST_DAY + n * DAY, f"-Day {n}\n\n{hash}") for n, hash in enumerate(hashes)]
    assert root["created_at"] == FIRST_DAY
    assert [list(new.rows("--at", c["graph_commit_id"]).values()) for c in commits] == [
        [{"k": "a", "n": 1}, {"k": "b", "n": 2}], [{"k": "a", "m": 1}, {"k": "b", "m": 2}],
        [{"k": "a", "m": "x"}], []]
    assert new.json("journal", "verify")["events"] == 5


def test_only_first_parents_count_and_time_never_runs_back(new, repository):
    repository.commit("k,n\na,1\n")
    repository.git("checkout", "-qb", "side")
    repository.commit("k,n\na,2\n")
    repository.commit("k,n\na,3\n")
    repository.git("checkout", "-q", "main")
    (repository.folder / "other").write_text("x")
    repository.commit("k,n\na,1\n")
    repository.git("merge", "-q", "--no-edit", "side")
    repository.day = 1
    repository.commit("k,n\na,4\n")
    backfill(new, repository)
    assert [(c["created_at"] - FIRST_DAY) // DAY for c in commits_of(new)] == [0, 0, 4, 4]
    assert new.rows("--at", "HEAD~")["a"]["n"] == 3


def test_what_cannot_be_read_is_skipped_and_bad_rows_are_set_aside(new, repository):
    for text in ['k,n\n"a', "k,n\na,1\nb,2\nc,3\n", "k,n\na\nb,5\nc,3\n", "k,n\na\nb\nc,4\n", None,
                 "k,n\na,1,1\nb,5\nd,6\n", "<html>"]:
        repository.commit(text)
    result = backfill(new, repository, "--rejects", "bad.jsonl", "--max-skips", "50%")
    assert (result["versions_taken"], result["versions_skipped"], result["rejected"]) == (3, 4, 2)
    assert new.column("n") == [1, 5, 6]
    assert result["warnings"].count("skipped the version") == 4
    assert result["warnings"].count("warning: rejected") == 1
    assert len((new.folder / "bad.jsonl").read_text().splitlines()) == 4
    assert backfill(new, repository)["commit"] is None


def test_a_second_run_goes_on_also_after_other_writes(new, repository):
    repository.commit("k,n\na,1\n")
    backfill(new, repository)
    assert backfill(new, repository)["versions_taken"] == 0
    new.mutate('insert Shops { k: "stray" }', "--date", "2021-03-01T12:00:00Z")
    repository.commit("k,n\na,2\n")
    repository.commit("k,n\na,3\n")
    assert backfill(new, repository)["counts"] == (0, 2, 1)


def test_a_branch_inherits_the_position_and_another_file_does_not(new, repository):
    (other := repository.folder / "shops.csv").write_text("k\nz\n")
    for text in ["404: Not Found", "k,n\na,1\n", "k,n\na,2\n"]:
        repository.commit(text)
    assert backfill(new, repository, "--max-skips", 1)["versions_taken"] == 2
    assert "older than" in refused(new, "import", "--git", other)
    new.run("branch", "create", "draft")
    repository.commit("k,n\na,3\n")
    assert backfill(new, repository, "--branch", "draft")["versions_taken"] == 1
    assert backfill(new, repository)["versions_taken"] == 1


def test_a_rewritten_or_older_history_is_refused(new, repository):
    repository.commit("k,n\na,1\n")
    repository.commit("k,n\na,2\n")
    backfill(new, repository)
    assert "older than" in refused(new, "import", "--git", repository.path, "--type", "Other")
    repository.git("commit", "-q", "--amend", "-m", "Reworded")
    assert "rewritten" in refused(new, "import", "--git", repository.path)


def test_a_guard_that_is_asked_for_stops_it_and_what_came_before_stands(new, repository):
    for text in ["k\na\n", "k\na\nb\n", "k\nb\n", "k\nb\nc\n"]:
        repository.commit(text)
    error = new.run("import", "--git", repository.path, "--max-deletes", 0, code=7).stderr
    assert "2 commits stand" in error and list(new.rows()) == ["a", "b"]
    assert backfill(new, repository)["versions_taken"] == 2


@pytest.mark.parametrize("by_merge", [False, True])
def test_a_renamed_file_or_folder_is_followed(new, repository, by_merge):
    rows = "k,n\n" + "".join(f"key{n},1\n" for n in range(9))
    repository.commit(rows)
    backfill(new, repository)
    new.run("import", "--git", repository.path.parent, "--store", "folder")
    repository.commit(rows + "x,1\n")
    repository.git("checkout", "-qb", "side")
    repository.git("mv", "data [1]", "moved")
    repository.git("commit", "-qm", "Move the folder")
    repository.git("checkout", "-q", "main")
    repository.git("merge", "-q", "--no-edit", "--no-ff" if by_merge else "--ff", "side")
    moved = repository.folder / "moved"
    assert new.json("import", "--git", moved, "--store", "folder")["versions_taken"] == 2
    repository.path = (moved / "shops.csv").rename(moved / "stalls.csv")
    repository.commit(rows + "x,2\n")
    anew, further = backfill(new, repository, "--store", "x"), backfill(new, repository)
    assert (anew["name"], anew["versions_taken"], anew["counts"]) == ("Stalls", 4, (10, 1, 0))
    assert (further["name"], further["versions_taken"], further["counts"]) == ("Shops", 3,
                                                                               (1, 1, 0))
    repository.commit(rows)
    assert backfill(new, repository)["counts"] == (0, 0, 1)


def test_no_history_makes_no_store(new, repository):
    repository.commit("")
    for path, cause in [(repository.path, "is empty"), (repository.folder / "x.csv", "no commit"),
                        (new.folder / "x.csv", "not a git repository")]:
        assert cause in new.run("import", "--git", path, code=1).stderr
    assert "--dry-run" in new.run("import", "--git", repository.path, "--dry-run", code=2).stderr
    assert list(new.folder.glob("graph*")) == []


def test_after_a_kill_at_any_sync_the_same_command_completes_it(new, repository):
    for n in range(4):
        repository.commit(f"k,n\na,{n}\n")
    command = ("import", "--git", repository.path)
    calls = traced(new, *command)[1]
    for at in [at for at, call in enumerate(calls, 1) if not call.startswith("write")]:
        for path in new.folder.glob("graph.omni*"):
            path.unlink()
        assert traced(new, *command, at=at, kind="kill", code=None)[0].returncode == -signal.SIGKILL
        new.run(*command)
        assert [new.rows("--at", c["graph_commit_id"])["a"]["n"] for c in commits_of(new)[1:]] == [
            0, 1, 2, 3]


def test_a_time_that_is_moved_is_told(new, repository):
    for day, value in [(0, 1), (9, 2), (2, 3), (3, 4)]:
        repository.day = day
        repository.commit(f"k,n\na,{value}\n")
    warnings = backfill(new, repository)["warnings"]
    assert "is dated 2021-03-10" in warnings and "1 later version" in warnings


def test_the_key_comes_from_several_versions(new, repository):
    for day in range(3):
        repository.commit("stamp,shop,n\n" + "".join(f"d{day}r{n},s{n},1\n" for n in range(3)))
    assert backfill(new, repository)["counts"] == (3, 6, 0)


def test_too_many_skips_write_nothing_and_name_a_flag_that_works(new, repository):
    for text in ["k,n,m\na,1,1\n", "k,n,m\na,2\n", "k,n,m\na,3\n", "k,n,m\na,4,1\n"]:
        repository.commit(text)
    said = new.run("import", "--git", repository.path, code=7).stderr
    assert "2 of the 4 versions" in said and "--pad" in said and list(
        new.folder.glob("graph*")) == []
    assert backfill(new, repository, "--max-skips", 2, "--store", "x")["versions_taken"] == 2
    assert backfill(new, repository, "--pad")["versions_taken"] == 4


def test_a_skipped_newest_version_is_one_warning_and_a_flag_can_still_take_it(new, repository):
    repository.commit("k,n,m\na,1,1\n")
    repository.commit("k,n,m\na,2\n")
    assert backfill(new, repository)["warnings"].count("skipped the version") == 1
    assert backfill(new, repository)["warnings"] == ""
    repository.commit("k,n,m\na,3\n")
    assert backfill(new, repository)["warnings"].count("skipped the version") == 1
    assert backfill(new, repository, "--pad")["versions_taken"] == 2
    for text in ['k,n,m\n"', 'k,n,m\n"a', "k,n,m\na,6,1\n"]:
        repository.commit(text)
    assert "1 commit" in new.run("import", "--git", repository.path, code=7).stderr
    assert new.column("n") == [6]


def test_a_newer_schema_on_another_branch_skips_no_version(new, repository):
    repository.commit("k,n\na,1\n")
    backfill(new, repository)
    new.run("branch", "create", "draft")
    new.apply_schema(new.schema() + "node Extra { k: String @key }", "--branch", "draft")
    repository.commit("k,n,m\na,2,x\n")
    repository.commit("k,n\na,3\n")
    assert "skipped" not in new.run("import", "--git", repository.path, code=None).stderr
    new.run("branch", "delete", "draft")
    backfill(new, repository)
    assert len(commits_of(new)) == 4


def write(repository, **files):
    for name, text in files.items():
        (repository.path.parent / f"{name}.csv").write_text(text)


@pytest.mark.parametrize("arguments", [["shops.csv", "roads.csv"], ["*.csv"], ["."]])
def test_nodes_and_their_edges_go_into_one_store(new, repository, arguments):
    repository.commit("k,n\na,1\nb,1\n")
    write(repository, roads="from,to\na,b\n")
    repository.commit("k,n\na,1\nb,1\n")
    write(repository, roads="from,to\na,c\n")
    repository.commit("k,n\na,1\nc,1\n")
    (repository.path.parent / "README.md").write_text("x")
    repository.commit("k,n\na,1\nc,1\n")
    command = ["import", "--git", *(repository.path.parent / name for name in arguments),
               "--edge", "Roads", "--src", "from:Shops", "--dst", "to:Shops"]
    assert new.json(*command)["versions_taken"] == 3
    assert sorted((c["op"], c["type"]["name"]) for c in new.changes()) == [
        ("delete", "Roads"), ("delete", "Shops"), ("insert", "Roads"), ("insert", "Shops")]
    write(repository, roads="from,to\nc,a\n")
    repository.commit("k,n\na,1\nc,1\n")
    assert [new.json(*command)["versions_taken"] for _ in range(2)] == [1, 0]


def test_a_pattern_gives_the_parts_of_one_type(new, repository):
    write(repository, east="k,n\ne,1\n")
    repository.commit("k,n\na,1\n")
    repository.commit(None)
    new.run("import", "--git", f"All={repository.folder}/**/*.csv")
    assert list(new.rows("--at", "HEAD~")) == ["a", "e"] and list(new.rows()) == ["e"]


def test_other_kinds_of_file_and_a_converter(new, tmp_path):
    repository = Repository(tmp_path / "other", "people.yaml")
    for n in (1, 2):
        (repository.folder / "t.csv.gz").write_bytes(gzip.compress(f"k,n\na,{n}\n".encode()))
        repository.commit(f"k:n\na:{n}\n")
    assert "--convert" in new.run("import", "--git", repository.path, code=7).stderr
    assert "skipped" not in new.run("import", "--git", repository.path, "--convert", "./nope",
                                    code=1).stderr
    assert backfill(new, repository, "--convert", "tr : ,")["counts"] == (1, 1, 0)
    done = new.run("import", "--git", repository.folder / "t.csv.gz", "--store", "x", "--json")
    assert summary(done)["counts"] == (1, 1, 0)


def test_after_a_pull_the_other_line_is_passed_over(new, repository):
    repository.commit("k,n\na,1\nm,1\nn,1\n")
    repository.git("checkout", "-qb", "mine")
    repository.commit("k,n\na,1\nm,1\nn,1\nz,1\n")
    backfill(new, repository)
    repository.git("checkout", "-q", "main")
    repository.commit("k,n\na,2\nm,1\nn,1\n")
    repository.git("merge", "-q", "--no-edit", "mine")
    result = backfill(new, repository)
    assert (result["versions_taken"], result["counts"]) == (1, (0, 1, 0))


def test_in_a_hook_of_a_linked_worktree(new, repository):
    (repository.folder / "shops.csv").write_text("k,n\nwrong,1\n")
    repository.commit("k,n\na,1\n")
    repository.git("worktree", "add", "-q", linked := new.folder / "linked")
    run("import", "--git", "data [1]/shops.csv", "--store", new.path, cwd=linked,
        env={"GIT_DIR": repository.folder / ".git/worktrees/linked"})
    assert list(new.rows()) == ["a"]


@pytest.mark.parametrize("clone", ["--bare", "--no-checkout"])
def test_versions_are_read_as_their_own_checkout_would_write_them(new, repository, clone):
    repository.path.write_bytes("k,n\né,1\n".encode("latin1"))
    repository.git("add", "-A")
    repository.git("commit", "-qm", "Raw")
    (repository.folder / ".gitattributes").write_text("*.csv working-tree-encoding=ISO-8859-1\n")
    repository.path.write_bytes("k,n\né,2\n".encode("latin1"))
    repository.git("add", "-A")
    repository.git("commit", "-qm", "Stored as UTF-8")
    repository.git("clone", "-q", clone, ".", new.folder / "copy")
    done = new.run("import", "--git", "copy/data [1]/shops.csv", "--encoding", "latin1", "--json")
    assert summary(done)["counts"] == (1, 1, 0) and list(new.rows()) == ["é"]


def test_a_filter_runs_and_a_bare_lfs_pointer_stops_it(new, repository):
    (repository.folder / ".gitattributes").write_text("*.csv filter=packed\n")
    repository.git("config", "filter.packed.clean", "gzip -n | base64")
    repository.git("config", "filter.packed.smudge", "base64 -d | gunzip")
    for n in (1, 2):
        repository.commit(f"k,n\na,{n}\n")
    assert backfill(new, repository)["counts"] == (1, 1, 0)
    repository.commit("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    assert "git lfs" in refused(new, "import", "--git", repository.path)


def test_a_shallow_clone(new, repository):
    def clone():
        shutil.rmtree(new.folder / "copy", ignore_errors=True)
        repository.git("clone", "-q", "--depth", "1", f"file://{repository.folder}",
                       new.folder / "copy")

    command = ("import", "--git", "copy/data [1]/shops.csv")
    for n in (1, 2):
        repository.commit(f"k,n\na,{n}\n")
    clone()
    assert "fetch-depth: 0" in new.run(*command).stderr
    repository.commit("k,n\na,3\n")
    clone()
    assert "fetch-depth: 0" in refused(new, *command)
    repository.git("-C", new.folder / "copy", "fetch", "-q", "--unshallow")
    assert "need a new store" in new.run(*command).stderr and new.column("n") == [3]
    assert new.run(*command).stderr == ""


def test_a_branch_goes_on_from_its_own_last_version(new, repository):
    repository.commit("k,n\na,1\n")
    backfill(new, repository)
    new.run("branch", "create", "draft")
    for n in (2, 3):
        repository.commit(f"k,n\na,{n}\n")
    backfill(new, repository)
    assert [backfill(new, repository, "--branch", "draft")["versions_taken"]
            for _ in range(2)] == [2, 0]
