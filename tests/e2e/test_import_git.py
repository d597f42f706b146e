"""A file's history in git, as commits."""

import signal

import pytest
from dumps import Repository, summary
from faults import traced
from outcomes import refused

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
    result = backfill(new, repository, "--rejects", "bad.jsonl")
    assert (result["versions_taken"], result["versions_skipped"], result["rejected"]) == (3, 4, 2)
    assert new.column("n") == [1, 5, 6]
    assert result["warnings"].count("skipped the version") == 4
    assert result["warnings"].count("warning: rejected") == 1
    assert len((new.folder / "bad.jsonl").read_text().splitlines()) == 4
    assert backfill(new, repository)["commit"] is None
    repository.commit("")
    assert "none of the 2 versions" in refused(new, "import", "--git", repository.path)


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
    assert backfill(new, repository)["versions_taken"] == 2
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


def test_a_renamed_file_is_followed_by_hand(new, repository):
    repository.commit("k,n\na,1\nb,2\nc,3\n")
    old = repository.path
    repository.path = old.rename(old.with_name("stalls.csv"))
    repository.commit("k,n\na,1\nb,2\nc,3\n")
    warnings = backfill(new, repository, "--store", "x")["warnings"]
    assert "'data [1]/shops.csv' was renamed" in warnings
    new.run("import", "--git", old)
    assert backfill(new, repository, "--type", "Shops")["counts"] == (0, 0, 0)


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
