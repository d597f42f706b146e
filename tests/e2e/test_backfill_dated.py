"""Files with dates in their names, as commits."""

import datetime

import pytest
from outcomes import refused


def dumps(graph, *names):
    for n, name in enumerate(names):
        (graph.folder / name).parent.mkdir(exist_ok=True, parents=True)
        graph.write(name, f"k,n\na,{n}\n")
    return sorted(names)


def times_of(graph):
    return [datetime.datetime.fromtimestamp(c["created_at"] / 1e6, datetime.UTC).strftime("%F %T")
            for c in graph.json("commit", "list")["commits"][-2::-1]]


@pytest.mark.parametrize("names, times", [
    ("s-2020-1-9.csv s-2020-01-10T08:30:05Z.csv", "2020-01-09 00:00:00, 2020-01-10 08:30:05"),
    ("s_20200109_2359.csv s_20200110083005.csv", "2020-01-09 23:59:00, 2020-01-10 08:30:05"),
    ("s2020-01-09T0100+0200.csv s1578645005.csv", "2020-01-08 23:00:00, 2020-01-10 08:30:05"),
    ("12-31-2019.csv 01-02-2020.csv", "2019-12-31 00:00:00, 2020-01-02 00:00:00"),
    ("s.31.12.2019.csv s.01.02.2020.csv", "2019-12-31 00:00:00, 2020-02-01 00:00:00"),
    ("s_13.03.2020_08-15.csv s_14.03.2020_07-10.csv", "2020-03-13 08:15:00, 2020-03-14 07:10:00"),
    ("s-2020-01-09-11am.csv s-2020-01-09-01pm.csv", "2020-01-09 11:00:00, 2020-01-09 13:00:00"),
    ("s-Q4-2019.csv s-Sept-2020.csv", "2019-10-01 00:00:00, 2020-09-01 00:00:00"),
    ("Feb-2016.csv 3-April-2016.csv", "2016-02-01 00:00:00, 2016-04-03 00:00:00"),
    ("s-2019.csv s-2019-11.csv", "2019-01-01 00:00:00, 2019-11-01 00:00:00"),
    ("s-2020-W01.csv s-2020Q2.csv", "2019-12-30 00:00:00, 2020-04-01 00:00:00"),
    ("2020/01/09/s.csv 2020-02-01/s.csv", "2020-01-09 00:00:00, 2020-02-01 00:00:00"),
])
def test_a_name_gives_the_order_and_the_time(new, names, times):
    result = new.json("import", "--dated", *dumps(new, *names.split()))
    assert len(result["types"]) == 1 and new.column("n") == [1]
    assert times_of(new) == times.split(", ")


@pytest.mark.parametrize("argument", ["dumps", "dumps/*.csv", "Shops=dumps/shops-*"])
def test_it_goes_on_where_it_stopped(new, argument):
    names = [f"dumps/shops-2020-01-0{day}.csv" for day in (1, 2, 3)]
    dumps(new, *names[:2])
    assert [new.json("import", "--dated", argument)["versions_taken"] for _ in range(2)] == [2, 0]
    dumps(new, *names)
    (new.folder / names[0]).unlink()
    assert new.json("import", "--dated", argument)["versions_taken"] == 1
    assert new.json("commit", "show", "HEAD")["message"].startswith("shops-2020-01-03.csv")


def test_files_of_one_date_are_one_commit_and_one_that_is_late_is_not_lost(new):
    names = dumps(new, "shops-2020-01-01.csv", "roads-2020-01-01.csv", "shops-2020-01-02.csv")
    assert new.json("import", "--dated", *names)["versions_taken"] == 2
    new.write("roads-2020-01-02.csv", "k,n\nb,1\n")
    assert new.json("import", "--dated", "*.csv")["versions_taken"] == 1
    assert list(new.rows("--type", "Roads")) == ["b"]


def test_a_file_that_comes_after_newer_ones_stops_the_run(new):
    names = [f"s-2020-01-0{day}.csv" for day in range(1, 8)]
    late, bad, newest = names[2], names[3], names[6]
    dumps(new, *names)
    new.write(bad, "<html>")
    first = [name for name in names if name not in (late, newest)]
    assert new.json("import", "--dated", *first)["versions_skipped"] == 1
    new.run("branch", "create", "trial")
    for flags in ([], ["--branch", "trial"]):
        assert f"{late}' is new" in refused(new, "import", "--dated", *names, *flags)
    assert new.json("import", "--dated", *first, newest)["versions_taken"] == 1
    assert new.json("import", "--dated", *first, newest, "--branch", "trial")["versions_taken"] == 1
    assert new.json("import", "--dated", *names, "--store", "all.omni")["versions_taken"] == 6


def test_names_that_do_not_settle_the_order_are_refused(new):
    for names, cause in [(["s-2020-01-01.csv", "s-latest.csv"], "no date"),
                         (["s-2020-02-30.csv"], "no date"),
                         (["s-2020-01-01.csv", "s-2020-01-01 (1).csv"], "both"),
                         (["s-01-02-2020.csv", "s-02-01-2020.csv"], "--date-order")]:
        assert cause in new.run("import", "--dated", *dumps(new, *names), code=1).stderr
    assert list(new.folder.glob("graph*")) == []
    new.run("import", "--dated", *names, "--date-order", "dmy")
    assert new.column("n") == [0]
    assert "older than" in refused(new, "import", "--dated", *dumps(new, "t-2019-01-01.csv"))


@pytest.mark.parametrize("row", ["121,", "121,u101@x"])
def test_a_key_does_not_win_by_rejecting_the_new_rows(new, row):
    rows = "id,email\n" + "".join(f"{n},u{n}@x\n" for n in range(101, 121))
    new.run("import", "--dated", new.write("t-2026-01-01.csv", rows),
            new.write("t-2026-01-02.csv", f"{rows}{row}\n"))
    assert "@key(id)" in new.schema() and len(new.rows()) == 21
