"""A file as people save it gives the graph of a clean one, or a message that names the cause."""

import gzip
import json

import pytest
from dumps import Importer

CLEAN = 'id,name,price\n1,"Café ""Zum, Tor""",3.5\n2,"two\nlines",12\n'
ROWS = [{"id": 1, "name": 'Café "Zum, Tor"', "price": 3.5},
        {"id": 2, "name": "two\nlines", "price": 12.0}]
BODY = CLEAN.partition("\n")[2]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def separated(mark, end="\n"):
    rows = [["id", "name", "price"], ["1", '"Café ""Zum, Tor"""', "3.5"],
            ["2", '"two\nlines"', "12"]]
    return "".join(mark.join(row) + end for row in rows)


# Each is (the file's name, its bytes, the flags that it needs, a word of its warning).
FORMS = {
    "mark": ("t.csv", "\ufeff" + CLEAN, [], ""),
    "crlf": ("t.csv", separated(",", "\r\n"), [], ""),
    "cr": ("t.csv", separated(",", "\r"), [], ""),
    "no last line end": ("t.csv", CLEAN[:-1], [], ""),
    "semicolons": ("t.csv", separated(";").replace("3.5", "3,5"), [], ""),
    "tabs": ("t.tsv", separated("\t"), [], ""),
    "bars": ("t.txt", separated("|"), [], ""),
    "spaced": ("t.csv", separated(", "), [], ""),
    "spaced but for quotes": ("t.csv", separated(", ").replace(', "', ',"'), [], ""),
    "sep line": ("t.csv", "sep=:\r\n" + separated(":"), [], ""),
    "given separator": ("t.csv", separated("~"), ["--delimiter", "~"], ""),
    "blank rows": ("t.csv", "\n,,\n" + separated(",", "\n\n") + " \n,,,,\n", [], ""),
    "empty columns": ("t.csv", separated(",", ",,\n"), [], ""),
    "spaces in names": ("t.csv", ' id ,"name ",price\u00a0\n' + BODY, [], ""),
    "titles": ("t.csv", "Prices,,\nas of March\n\n" + CLEAN, [], "2 title lines"),
    "skipped": ("t.csv", "made,by,hand\n" + CLEAN, ["--skip", 1], ""),
    "header twice": ("t.csv", CLEAN + "\ufeffid,name,price\n", [], "1 repeated header"),
    "no header": ("t.csv", BODY, ["--header", "id,name,price"], ""),
    "a header after all": ("t.csv", "ID,Name,Price\n" + BODY, ["--header", "id,name,price"],
                           "header"),
    "a row twice": ("t.csv", CLEAN + BODY.partition("\n")[2], ["--key", "id"], "1 repeated row"),
    "gzip": ("t.csv.gz", gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode()),
             [], ""),
    "windows": ("t.csv", CLEAN.encode("cp1252"), ["--encoding", "windows-1252"], ""),
    "utf-16": ("t.txt", separated("\t", "\r\n").encode("utf-16"), [], ""),
    "utf-32": ("t.csv", CLEAN.encode("utf-32"), [], ""),
    "a mark against --encoding": ("t.csv", "\ufeff" + CLEAN, ["--encoding", "windows-1252"], ""),
    "array": ("t.json", json.dumps(ROWS), [], ""),
    "indented": ("t.json", "\ufeff" + json.dumps(ROWS, indent=2, ensure_ascii=False), [], ""),
    "whole floats": ("t.json", json.dumps([{**one, "id": 1.0 * one["id"]} for one in ROWS]), [],
                     ""),
    "under a key": ("t.json", json.dumps({"tags": ["a"], "none": [], "rows": ROWS}), [], ""),
    "deeper": ("t.json", json.dumps({"a": {"b": ROWS}, "c": [{}]}), ["--records", "a.b"], ""),
    "lines": ("t.jsonl", LINES.replace("\n", "\r\n\r\n"), [], ""),
    "lines called json": ("t.json", LINES, [], ""),
    "lines, unnamed": ("t.dat", LINES, [], ""),
    "told": ("t.csv", LINES, ["--input", "jsonl"], ""),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_graph(new, form):
    name, content, flags, warning = FORMS[form]
    warnings = new.take(content, *flags, name=name)["warnings"]
    assert list(new.rows().values()) == ROWS
    assert warning in warnings and bool(warning) == bool(warnings)


UNREADABLE = {
    "no bytes": ("t.csv", "", "is empty"),
    "only spaces": ("t.csv", " \n\n", "has no header"),
    "open quote": ("t.csv", 'id,a\n1,x\n2,"y\n3,z\n',
                   "line 3 of t.csv: this quote is never closed"),
    "latin": ("t.csv", CLEAN.encode("latin1"), "line 2 of t.csv is not UTF-8"),
    "utf-16": ("t.csv", CLEAN.encode("utf-16-le"), "--encoding utf-16le"),
    "cut gzip": ("t.csv.gz", gzip.compress(CLEAN.encode())[:-4], "broken gzip"),
    "workbook": ("t.xlsx", b"PK\x03\x04\x14\x00", "workbook"),
    "no workbook": ("t.xlsx", "Not Found", "not what its name says"),
    "parquet": ("t.csv", b"PAR1\x15\x04", "Parquet"),
    "error page": ("t.csv", "\n<!DOCTYPE html><title>502</title>", "HTML page"),
    "two separators": ("t.csv", "a,b;c\n1,2;3\n", "--delimiter"),
    "cut array": ("t.json", json.dumps(ROWS)[:-1], "cut off"),
    "cut line": ("t.jsonl", LINES[:-3], "cut off"),
    "two arrays": ("t.json", json.dumps({"a": ROWS, "b": ROWS}), "--records a or --records b"),
    "an error as JSON": ("t.json", '{"error": "rate limit"}', "no array"),
    "single quotes": ("t.json", "[{'id': 1}]", "double quotes"),
}


@pytest.mark.parametrize("form", UNREADABLE)
def test_an_unreadable_file_is_an_error_whatever_is_allowed(new, form):
    name, content, cause = UNREADABLE[form]
    assert cause in new.refuse(content, "--rejects", "/dev/null", "--max-rejects", "100%",
                               name=name)


def test_names_are_kept_or_mended_with_a_warning(new):
    warnings = new.take('_id,Cost $,size,size,,"a\nb"\nx,1,2,3,4,5\n')["warnings"]
    assert new.rows() == {
        "x": {"_id_": "x", "Cost $": 1, "size": 2, "size_2": 3, "column_5": 4, "a b": 5}}
    assert [f"'{name}'" in warnings for name in ("_id_", "size_2", "column_5", "a b")] == [True] * 4
    assert new.take("A B,size,size,COST $,,_id\n5,2,3,1,4,x\n")["steps"] == []


def test_a_first_row_that_looks_like_data_is_questioned(new):
    assert "--header first" in new.refuse("1,mill,3.5\n2,kiosk,4\n")


def test_flags_are_kept_until_they_are_replaced(new):
    new.take("1~-~5\n", "--delimiter", "~", "--header", "k,a,at", "--null", "-", "--omit", "at",
             "--key", "k", "--drift", "follow")
    assert '@import_null("-")' in new.schema() and "follow" not in new.schema()
    assert new.take("1~-~6\n")["counts"] == (0, 0, 0)
    assert new.take("1~-~6\n", "--null", "?")["steps"] == ["update_type_metadata"]
    new.take("1~?~6\n", "--omit", "")
    assert new.rows() == {"1": {"k": 1, "a": None, "at": 6}}


def test_json_keeps_its_structures_or_flattens_them(new):
    features = [{"properties": {"id": 1, "a": {"b": 2}}, "at": [1.50, {"z": 1, "y": 2}]},
                {"properties": {"id": 2}}]
    new.take(json.dumps({"features": features}), "--flatten", "properties", "--key",
             "properties.id",
             name="t.geojson")
    assert list(new.rows().values()) == [
        {"properties.id": 1, "properties.a": {"b": 2}, "at": [1.5, {"y": 2, "z": 1}]},
        {"properties.id": 2, "properties.a": None, "at": None}]
    assert new.take('{"features": []}', name="t.geojson")["counts"] == (0, 0, 2)


def imported(folder, cells, *flags, mark=","):
    graph = Importer(folder)
    rows = "".join(f'{n}{mark}"{cell}"\n' for n, cell in enumerate(cells))
    return graph, graph.take(f"id{mark}v\n{rows}", *flags)


@pytest.mark.parametrize("mark, cells, type, values", [
    (",", ["TRUE", " false", "N/A"], "Bool", [True, False, None]),
    (",", ["-5", " 9223372036854775807 ", "\\N", "NULL", ""], "I64", [-5, 2**63 - 1] + [None] * 3),
    (",", ["3", "0.10", "1e-3", "2.5E10", "NaN"], "F64", [3, 0.1, 0.001, 2.5e10, None]),
    (";", ["3,5", "1,234"], "F64", [3.5, 1.234]),
    (",", ["2026/03/01"], "Date", ["2026-03-01"]),
    (",", ["01.03.2026"], "Date", ["2026-03-01"]),
    (",", ["1 Mar 2026"], "Date", ["2026-03-01"]),
    (",", ["March 1, 2026"], "Date", ["2026-03-01"]),
    (",", ["03/01/2026", "3/25/2026"], "Date", ["2026-03-01", "2026-03-25"]),
    (",", ["2026-03-01T09:00:00.5+01:00"], "DateTime", ["2026-03-01T08:00:00.500Z"]),
])
def test_a_column_takes_the_type_of_all_its_values(tmp_path, mark, cells, type, values):
    graph, result = imported(tmp_path, cells, mark=mark)
    assert (graph.type_of("v"), graph.column("v"), result["warnings"]) == (type, values, "")


@pytest.mark.parametrize("mark, cells, warning", [
    (",", ["1", "00417"], ""), (",", ["+44"], ""), (",", ["1,234"], ""), (",", ["3,5"], ""),
    (",", ["9223372036854775808"], ""), (",", ["9007199254740993", "0.5"], ""),
    (",", ["0.123456789012345678"], ""), (",", ["3E10"], ""), (",", ["1e400"], ""),
    (",", ["T", "F"], ""), (",", ["NA", "null"], ""), (",", [" padded ", "NA"], ""),
    (",", ["2026-03-01", "1 Mar 2026"], ""), (",", ["2026-02-30"], ""),
    (",", ["2026-03-01T08:00:00"], ""), (",", ["2026-03-01T08:00:00.1234Z"], ""),
    (",", ["25/03/2026", "03/25/2026"], ""), (",", ["01/02/2026"], "--date-order"),
    (";", ["1,234", "7"], "--decimal-mark"), (",", ["a", "\\N"], "--null"),
])
def test_whatever_else_stays_text_as_written(tmp_path, mark, cells, warning):
    graph, result = imported(tmp_path, cells, mark=mark)
    assert graph.column("v") == cells
    assert warning in result["warnings"] and bool(warning) == bool(result["warnings"])


def test_a_row_with_an_empty_key_says_nothing_of_its_columns(new):
    result = new.take("id,name,n\n1,a,5\n,\\N,x\n", "--key", "id", "--rejects", "bad.jsonl",
                      "--max-rejects", "1")
    assert (result["rejected"], new.type_of("n")) == (1, "I64")
    assert "--null" not in result["warnings"]


def test_the_last_of_many_rows_counts_for_the_type(new):
    new.take("id,v\n" + "".join(f"{n},{n}\n" for n in range(90_000)) + "-1,007\n")
    assert new.type_of("v") == "String"


def test_json_values_keep_their_own_types(new):
    new.take('[{"id": "7", "s": "2026-03-01", "m": 1.50, "n": 1, "big": 12345678901234567890123},'
             ' {"id": "8", "s": "", "m": true, "n": 2.5, "big": 1}]', name="t.json")
    assert list(new.rows().values()) == [
        {"id": "7", "s": "2026-03-01", "m": "1.50", "n": 1.0, "big": "12345678901234567890123"},
        {"id": "8", "s": "", "m": "true", "n": 2.5, "big": "1"}]


@pytest.mark.parametrize("name, again", [
    ("t.csv", 'ID ,N,F,B,D\n142.0,"1,234",3.50,TRUE,25 March 2026\n'),
    ("t.csv", "id;n;f;b;d\n142;1.234;3,5;True;25.03.2026\n"),
    ("t.json", '[{"id": "142", "n": 1234.0, "f": "3.5", "b": "true", "d": "2026-03-25"}]'),
])
def test_a_stored_type_reads_other_spellings_of_itself(new, name, again):
    new.take("id,n,f,b,d\n142,1234,3.5,true,2026-03-25\n")
    result = new.take(again, name=name)
    assert (result["counts"], result["steps"]) == ((0, 0, 0), [])


def test_a_stored_type_guesses_at_nothing(new):
    new.take("id,f,d\n1,1.5,2026-02-01\n")
    assert "needs String (line 2 of t.csv: '01')" in new.refuse("id,f,d\n01,1.5,\n", code=7)
    assert "--decimal-mark" in new.refuse("id;f;d\n1;1,500;\n")
    assert "--date-order" in new.refuse("id,f,d\n1,1.5,01/02/2026\n", "--drift", "follow")
    result = new.take("id;f;d\n1;1,500;01/02/2026\n", "--date-order", "dmy", "--decimal-mark",
                      "comma")
    assert result["counts"] == (0, 0, 0)


def test_an_order_that_the_data_settled_is_kept_and_one_slip_does_not_turn_it(new):
    new.take("id,d\n1,01/02/2026\n2,25/03/2026\n")
    assert new.take("id,d\n1,01/02/2026\n")["counts"] == (0, 0, 1)
    assert "--date-order" in new.refuse("id,d\n1,01/02/2026\n2,03/25/2026\n")


def test_columns_that_differ_settle_nothing_for_each_other(new):
    new.take("id;a;b;v;ip\n1;13/04/2026;04/13/2026;1.5;10.100.100.100\n")
    assert "--date-order" in new.refuse("id;a;b;v;ip\n1;13/04/2026;04/05/2026;1.5;\n")
    assert "--decimal-mark" in new.refuse("id;a;b;v;ip\n1;;;1.125;10.100.100.100\n")
    new.take("id;a;b;v;ip\n1;;;1,5;\n", "--decimal-mark", "comma")
    assert "--decimal-mark" in new.refuse("id,a,b,v,ip\n1,,,1.500,\n")


@pytest.mark.parametrize("title", ["", "Tags\n"])
def test_a_separator_in_the_values_does_not_make_the_header_a_title(new, title):
    new.take(title + "id,tags\n1,a|b|c\n2,d|e|f\n3,g|h|i\n4,j|k|l,extra\n", "--rejects", "r",
             "--max-rejects", 1)
    assert new.column("tags") == ["a|b|c", "d|e|f", "g|h|i"]


def test_a_list_of_errors_is_not_taken_for_the_rows(new):
    new.take('{"data": [{"id": 1, "l": [{"id": 7}]}], "errors": []}', name="t.json")
    for reply in ['{"data": [], "errors": [{"id": 500}]}', '{"ok": false, "errors": []}']:
        assert "--records" in new.refuse(reply, name="t.json")
    assert "--records ." in new.refuse("[{}]", name="t.json")
    assert "no rows at 'data'" in new.refuse('{"items": [{"id": 1}]}', name="t.json")
    assert new.take('{"id": 1, "l": [{"id": 7}]}', name="t.jsonl")["counts"] == (0, 0, 0)


def test_a_declared_column_makes_misfits_bad_rows_and_tells_what_it_rounds(new):
    result = new.take("id,zip,at\n1,417,2026-03-01T08:00:00.1234Z\n", "--column", "zip:String",
                      "--column", "at:DateTime")
    assert new.column("zip") == ["417"] and "T.at: rounded 1 value" in result["warnings"]
    assert "line 2 of t.csv: T.at: expected DateTime" in new.refuse("id,zip,at\n1,417,soon\n")
    assert "did you mean 'zip'" in new.refuse("id,zip,at\n1,417,\n", "--column", "zipp:String")


@pytest.mark.parametrize("kept, night", [
    ("comma", "1;1.5;\n2;2.125;"), ("point", "1;1,5;\n2;2,125;"), ("comma", "1;0.125;\n2;2.125;"),
    ("comma", "1;;1.5\n2;2.125;"), ("comma", "1;1.5;\n2;2.125;\n3;1,5;")])
def test_a_kept_decimal_mark_that_the_file_contradicts_settles_nothing(new, kept, night):
    new.take("id;v;w\n1;1.5;1.5\n", "--decimal-mark", kept)
    assert "say which with --decimal-mark" in new.refuse(f"id;v;w\n{night}\n")


@pytest.mark.parametrize("night", [
    "id\tv\n1\t1.5\n2\t2.125\n", "id|v\n1|1.5\n2|2.125\n", 'id,v\n1,"1,500"\n2,2.5\n'])
def test_a_kept_comma_is_doubted_with_any_separator(new, night):
    new.take("id\tv\n1\t1,5\n2\t2,125\n", "--decimal-mark", "comma")
    assert new.column("v") == [1.5, 2.125]
    assert "say which with --decimal-mark" in new.refuse(night)


def test_dotted_dates_tell_that_they_ignore_the_order(new):
    assert "day first" in new.take("id,d\n1,03.04.2026\n", "--date-order", "mdy")["warnings"]


def test_a_given_decimal_mark_is_doubted_only_if_no_value_agrees(new):
    new.take("id;v\n1;1,5\n")
    assert "speaks against" in new.refuse("id;v\n1;1.5\n2;2.125\n", "--decimal-mark", "comma")
    new.take("id;v\n1;1.5\n2;2.125\n3;2,5\n", "--decimal-mark", "comma")
    assert new.column("v") == [1.5, 2125, 2.5]


def test_a_comma_before_three_digits_is_thousands_in_a_float_only_beside_points(new):
    new.take("id,v\n1,1.5\n2,2.125\n")
    commas = 'id,v\n1,"1,500"\n2,"2,125"\n'
    assert "--decimal-mark" in new.refuse(commas)
    new.take('id,v\n1,1.5\n2,"2,125"\n')
    assert new.column("v") == [1.5, 2125]
    new.take(commas, "--decimal-mark", "comma")
    assert new.column("v") == [1.5, 2.125]


@pytest.mark.parametrize("row", ["4.00638E+12,5", "4006381333931,4.00638E+12", "1,1.23457E+19"])
def test_an_integer_that_a_spreadsheet_shortened_is_refused(new, row):
    new.take("id,v\n4006381333931,5\n")
    assert "lost digits" in new.refuse(f"id,v\n{row}\n", code=7)
    assert new.take("id,v\n4.006381333931E+12,5e+00\n")["counts"] == (0, 0, 0)


@pytest.mark.parametrize("content, flags", [
    ("k1,n,x\nk2,m,y\n", ["--header", "id,new,a"]),
    ("k1;x;5\nk2;y;6\n", ["--header", "id,a,at", "--omit", "at", "--delimiter", ";"]),
    ("made,by,hand\nid,a\nk1,x\nk2,y\n", ["--skip", 1])])
def test_an_export_reads_back_whatever_layout_its_type_keeps(new, content, flags):
    new.take("id,a\nk1,x\n")
    new.take(content, *flags)
    result = new.take(new.run("export", "--type", "T", "--format", "csv", "--raw").stdout)
    assert (result["counts"], result["steps"], result["warnings"]) == ((0, 0, 0), [], "")


def test_a_row_that_skip_leaves_out_is_told(new):
    rows, night, flags = "1,x\n", "2,y\n1,x\n", ["--skip", 1, "--header", "id,v"]
    new.take("Title\n" + rows, *flags)
    assert new.take("key,value\n" + rows)["warnings"] == ""
    assert "--skip 0" in new.refuse(night, *flags)
    told = new.take(night, *flags, "--drift", "follow")["warnings"]
    assert "looks like 1 row; the first is line 1" in told


@pytest.mark.parametrize("first", ["k1,1", "k1,soon"])
def test_skip_deletes_no_stored_row_unless_it_is_changed(new, first):
    new.take("Title\nk1,1\nk2,2\n", "--skip", 1, "--header", "id,v")
    assert "--skip 0" in new.refuse(f"{first}\nk2,2\n")
    assert new.take("Title\nk1,1\nk2,2\n", "--skip", 2)["counts"] == (0, 0, 1)


def test_an_export_is_not_read_by_a_kept_header_of_another_order(new):
    new.take("id,a\nk1,x\n", "--skip", 1, "--header", "id,a")
    assert new.take("id,a\nk1,x\n")["counts"] == (0, 0, 0)
    new.take("Title\nk1,n,x\n", "--header", "id,new,a")
    raw = new.run("export", "--type", "T", "--format", "csv", "--raw").stdout
    assert "another order" in new.refuse(raw)
    assert new.take(raw, "--skip", "", "--header", "")["counts"] == (0, 0, 0)


def test_one_row_without_the_space_changes_no_other(new):
    new.take("a, id\nx, k1\ny, k2\n")
    result = new.take("a, id\nx, k1\ny, k2\nz,k3\n")
    assert result["counts"] == (1, 0, 0) and "line 4 of t.csv has no space" in result["warnings"]
    assert "line 5 of t.csv has a space" in new.take("a, id\nx,1\nx,2\nx,3\nx, 4\n")["warnings"]


def test_an_empty_cell_needs_no_space(new):
    assert new.take("id, a, n\n1, x, 1\n2,, 2\n3,, 3\n")["warnings"] == ""
    assert new.column("a") == ["x", None, None]


def test_a_comment_that_is_taken_for_the_header_is_questioned(new):
    assert "--skip" in new.take("# made, by hand\nid,v\n1,a\n")["warnings"]


def test_each_page_has_its_rows_at_the_records(new):
    pages = '{"data": [{"id": 1}]}\n{"data": [{"id": 2}]}\n'
    new.take(pages, "--records", "data", name="t.json")
    assert new.column("id") == [1, 2]
    assert new.take(pages, name="t.jsonl")["counts"] == (0, 0, 0)
    assert "line 3 of t.json" in new.refuse(pages + '{"error": "rate limit"}', name="t.json")


def test_json_lines_of_one_line_are_one_row(new):
    first = '{"id": 1, "items": [{"id": 7}]}\n'
    new.take(first + '{"id": 2, "items": [{"id": 9}]}\n', name="t.json")
    assert new.take(first, name="t.json")["counts"] == (0, 0, 1)
    assert "--records errors" in new.refuse('{"errors": []}', name="t.json")


def test_an_object_that_may_be_a_row_or_an_envelope_is_refused(new):
    rows = '[{"id": 1, "items": []}, {"id": 2, "items": []}]'
    new.take(rows, name="t.json")
    lone = '{"id": 77, "items": %s}' % rows
    assert "no rows at the top" in new.refuse(lone, name="t.json")
    assert new.take(lone, "--records", "items", name="t.json")["counts"] == (0, 0, 0)


def test_the_rows_of_a_tree_are_not_taken_for_pages(new):
    new.take('{"items": [{"id": 1, "items": [{"id": 7}]}]}', "--records", "items", name="t.json")
    rows = new.run("export", "--type", "T", "--format", "rows").stdout
    assert new.take(rows, name="t.jsonl")["counts"] == (0, 0, 0)


def test_records_that_lead_nowhere_are_told(new):
    assert "leads to no array" in new.take(LINES, "--records", "data", name="t.jsonl")["warnings"]


def test_a_bad_type_before_a_file_is_named_as_such(new):
    error = new.run("import", "shop=" + new.write("t.csv", CLEAN), code=2).stderr
    assert "'shop' cannot name a type" in error


def test_totals_that_come_one_night_stop_it_unless_they_are_stored(new):
    rows = "k,n\na,1\nb,2\n"
    new.take(rows)
    assert "--skip-last 1" in new.refuse(rows + "Total,3\n")
    new.take(rows + "Total,4\n")
    assert new.take(rows + "Total,3\n")["counts"] == (0, 1, 0)


def test_totals_that_come_one_night_stop_a_type_without_a_key(new):
    rows = "k,n\na,2\na,2\nb,3\n"
    new.take(rows)
    assert "--skip-last 1" in new.refuse(rows + "Total,7\n")
    assert "--skip-last 2" in new.refuse(rows + "Total,7\nSource: us,\n")
    assert new.take(rows + "Total,7\n", "--skip-last", 0)["counts"] == (1, 0, 0)
    assert new.take(rows + "c,1\nTotal,8\n")["counts"] == (2, 0, 1)


@pytest.mark.parametrize("key", [["--key", "k"], ["--no-key"]])
def test_a_kept_skip_last_hides_no_new_row(new, key):
    rows = "k,n\na,1\nb,2\n"
    new.take(rows + "Total of 2,3\n", "--skip-last", 1, *key)
    rows += "c,4\n"
    assert new.take(rows + "Total of 3,7\n")["counts"] == (1, 0, 0)
    assert "--drift follow" in new.refuse(rows + "Sum,7\n")
    assert new.take(rows + "Sum,7\n", "--drift", "follow")["counts"] == (0, 0, 0)
    assert new.take(rows + "Sum,7\n")["warnings"] == ""
    rows += "d,5\n"
    for flags in ([], ["--skip-last", 1]):
        assert "--skip-last 0" in new.refuse(rows, *flags)
    assert new.take(rows, "--skip-last", 0)["counts"] == (1, 0, 0)
    assert "--skip-last 1" in new.refuse(rows + "Total,12\n")


def test_a_kept_skip_last_deletes_no_row_of_a_type_without_a_key(new):
    rows = "k,n\na,2\na,2\nb,3\n"
    new.take(rows + "Total,7\n", "--skip-last", 1)
    assert "--skip-last 0" in new.refuse(rows)
    assert new.take(rows, "--skip-last", 0)["counts"] == (0, 0, 0)
