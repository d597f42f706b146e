#include <doctest/doctest.h>

#include <string>
#include <utility>

#include "lib/import/read/csv.hpp"
#include "lib/import/read/input_tables.hpp"
#include "lib/import/read/workbook/number_format.hpp"
#include "lib/import/read/workbook/sheet.hpp"

namespace omnigraph::test {
namespace {

using importing::Layout;
using importing::RowSource;

std::unique_ptr<RowSource> rows_of_text(const std::string& text, const Layout& layout = {},
                                        const std::string& name = "t") {
  return importing::tables_in({name, StoredText{text}}, {}).at(0).rows(layout);
}

// As in "id=1 a=x / id=2", with a bad row as its reason; or else the error and its hints.
std::string reading_of(const std::string& text, const Layout& layout = {},
                       const std::string& name = "t") {
  std::string out;
  try {
    const auto rows = rows_of_text(text, layout, name);
    for (RowSource::Cursor all{*rows, rows->pieces()}; const importing::Row* row = all.next();) {
      out += out.empty() ? "" : " /";
      if (!row->is_sound()) out += " !" + std::string{row->repeats_header ? "header" : row->fault};
      for (const importing::Cell& cell : row->cells) {
        if (row->is_sound())
          out += " " + rows->column(cell.column).name + "=" + std::string{cell.text};
      }
    }
  } catch (const Error& error) {
    out = " " + std::string{error.what()} + "; " + error.hint;
    for (const std::string& hint : error.other_hints) out += "; " + hint;
  }
  return out.erase(0, 1);
}

std::string lines_left_out(const std::string& text, const Layout& layout) {
  const auto rows = rows_of_text(text, layout);
  RowSource::Cursor cursor{*rows};
  std::string out;
  for (const importing::Piece& piece : rows->left_out()) {
    cursor.go_to(piece);
    while (const importing::Row* row = cursor.next()) out += "<" + std::string{row->text} + ">";
  }
  return out;
}

std::string shown_by(const importing::NumberFormat& format, const char* number,
                     bool from_1904 = false) {
  std::string out;
  return format.append(out, number, from_1904) ? out : "no number";
}

std::string sheet_lines(const std::string& rows, const std::string& strings = "") {
  const auto whole = [](const std::string& xml) {
    return [rest = std::string_view{xml}]() mutable { return std::exchange(rest, {}); };
  };
  try {
    importing::WorkbookCommons commons;
    importing::read_shared_strings(whole("<sst>" + strings + "</sst>"), "w", commons);
    importing::UnpackBudget budget;
    const std::string xml = "<x:w><x:sheetData>" + rows + "</x:sheetData></x:w>";
    std::string scratch;
    return std::string{
        importing::read_sheet(whole(xml), "w", commons, budget).text.bytes.read(0, 999, scratch)};
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

using doctest::Contains;

#define CHECK_SAYS(text, part) CHECK(doctest::String{(text).c_str()} == Contains{part})

TEST_CASE("a first row of figures is data, and one that is half so stops") {
  CHECK(reading_of("0,0.5\n1,NA\n") == "column_1=0 column_2=0.5 / column_1=1 column_2=NA");
  CHECK(rows_of_text("2026-03-01,12:30,007\n")->facts().header == "none");
  CHECK_SAYS(reading_of("1,mill\n2,kiosk\n"), "--header first");
  CHECK(reading_of("1,mill\n2,kiosk\n", {.header = "first"}) == "1=2 mill=kiosk");
  CHECK(reading_of("1,mill\n", {.header = "id,name"}) == "id=1 name=mill");
  CHECK(reading_of("1,mill\n", {.header = "none"}) == "column_1=1 column_2=mill");
  CHECK_SAYS(reading_of("a,b,1.5\nx,y,2.5\n"), "--header none");
  CHECK(reading_of("a,b,1\nx,y,2\n") == "a=x b=y 1=2");
  CHECK_SAYS(reading_of("Title\n1,2\n3,4\n5,6\n"), "--skip 1 --header none");
}

TEST_CASE("a run of years counts as names") {
  CHECK(reading_of("2019,2020\n5,6\n") == "2019=5 2020=6");
  CHECK(reading_of("land,2010,2005,2000\nx,1,2,3\n") == "land=x 2010=1 2005=2 2000=3");
  CHECK(reading_of("1815,1852\n") == "column_1=1815 column_2=1852");
}

TEST_CASE("words in the first or last row alone stop a first import") {
  const std::string total = "id,n\n1,10\n2,20\nSum,31\n";
  CHECK_SAYS(reading_of(total), "line 4 of t: this row has 'Sum' in the column 'id'");
  CHECK_SAYS(reading_of(total + "\nSource: us\nand them,\n"), "--skip-last 3 ");
  CHECK_SAYS(reading_of("id,n\n1,10\n2,20\nSource: us,\n"), "--skip-last 1 ");
  CHECK(reading_of(total, {.skip_last = 1}) == "id=1 n=10 / id=2 n=20");
  CHECK(lines_left_out(total + "\n\n", {.skip_last = 2}) == "<2,20><Sum,31>");
  for (const Layout& layout : {Layout{.skip_last = 0}, Layout{.declared_columns = {"ID"}},
                               Layout{.stored_columns = {"id", "n"}}}) {
    CHECK(reading_of(total, layout) == "id=1 n=10 / id=2 n=20 / id=Sum n=31");
  }
  CHECK_SAYS(reading_of("Made by,us\nid,n\n1,7\n2,9\nSum,16\n"), "--skip 1 takes");
  CHECK_SAYS(reading_of("k,a\n,$\ny,1\nz,3\n"), "--skip 2 --header none");
  CHECK_SAYS(reading_of("k,a,b\nx,kg,cm\ny,1,2\nz,3,4\n"), "--skip 2 --header none");
}

TEST_CASE("one letter, one other column, or words elsewhere too are just data") {
  for (const char* text : {"id,n\n1,1\n2,2\nX,3\n", "k,n\na,1\nb,2\nc,many\n",
                           "id,n\n1,1\nab,2\n3,3\ncd,4\n", "id,n\n1,1\n2,2\nNA,3\n"}) {
    CHECK(reading_of(text).find("--skip") == std::string::npos);
  }
}

TEST_CASE("a last row called Total stops only if it has the sums") {
  CHECK_SAYS(reading_of("k,n\na,1.5\nb,2\nTotal:,3.5\n"), "the sums of its columns");
  const Layout stored{.stored_columns = {"k", "n"}};
  CHECK(rows_of_text("k,n\na,1\nb,2\nTotal,3\n", stored)->facts().totals.has_value());
  CHECK(!rows_of_text("k,n\na,1\nb,2\nTotal,4\n", stored)->facts().totals.has_value());
  CHECK(reading_of("k,n\nShell,1\nBP,2\nTotal,4\n") == "k=Shell n=1 / k=BP n=2 / k=Total n=4");
}

TEST_CASE("a header with far fewer names than its rows have values stops") {
  CHECK_SAYS(reading_of("# made, by us\nk,a,b\nx,y,z\nu,v,w\n"), "--skip 1 takes line 2");
  CHECK_SAYS(reading_of("a,b\nx,1,2\ny,3,4\nz,5,6\n"), "--skip 1 --header none");
}

TEST_CASE("the header of a stored type is the line that has its columns") {
  const Layout kept{.skip = 2, .stored_columns = {"id", "n"}};
  for (const char* titles : {"", "one,title\n", "\"two\ntitles\n", "a,b\nc,d\ne,f\n"})
    CHECK(reading_of(titles + std::string{"N,ID\n7,1\n"}, kept) == "N=7 ID=1");
  CHECK(lines_left_out("1,7\n\nx,y\n2,8\n", kept) == "<1,7>");
  const Layout headless{.delimiter = ";", .header = "id,n", .stored_columns = {"id", "n"}};
  CHECK(reading_of("1;7\n", headless) == "id=1 n=7");
  CHECK(reading_of("n,id\n7,1\n", headless) == "n=7 id=1");
}

TEST_CASE("blank cells past the header are dropped, and others make a bad row") {
  CHECK(reading_of("k,a\nx,y,, \nu,v,w\nz\nK,A\nb,c\n") ==
        "k=x a=y / !too many cells / !too few cells / !header / k=b a=c");
}

TEST_CASE("quotes around nothing are the empty string if the header has a bare name") {
  CHECK(reading_of("k,\"a b\"\nx,\"\"\ny,\n") == "k=x a b= / k=y");
  CHECK(reading_of("\"k\",\"a\",\nx,\"\",\n") == "k=x");
}

TEST_CASE("a quoted cell whose lines read as rows stops, until --quote decides") {
  const std::string stray = "k\ta\nx\t\"one\ny\ttwo\n\nz\t6\"\n";
  CHECK_SAYS(reading_of(stray), "line 2 of t: a quote here makes one cell");
  CHECK(reading_of(stray, {.quote = "none"}) == "k=x a=\"one / k=y a=two / k=z a=6\"");
  CHECK(reading_of(stray, {.quote = "\""}) == "k=x a=one\ny\ttwo\n\nz\t6");
  CHECK_SAYS(reading_of("k,a,b\nx,\"one,1\ny,\"t,wo\",2\n"), "--quote none");
  CHECK(reading_of("id,a\n1,\"High St\nLeeds, UK\"\n") == "id=1 a=High St\nLeeds, UK");
}

TEST_CASE("an escape protects a quote, a separator and a line end, and leaves other pairs") {
  CHECK(reading_of("k,a\n\"x\\\"y\",a\\,b\\\nc\n\\N,\\t\\\\\n", {.escape = "\\"}) ==
        "k=x\"y a=a,b\nc / k=\\N a=\t\\");
  CHECK(reading_of("k,a\n'x,''y',\"\n", {.quote = "'"}) == "k=x,'y a=\"");
  CHECK_THROWS_AS(std::ignore = importing::dialect_of({.delimiter = "\""}), Error);
}

TEST_CASE("equal bytes are equal cells only under an equal reading") {
  const auto reading = [](const char* text, const Layout& layout = {}) {
    return rows_of_text(text, layout)->facts().reading;
  };
  CHECK(reading("k,a\nx,y\n") == reading("Title\nk,a\r\nu,v\r\n"));
  for (const std::string& other :
       {reading("a,k\nx,y\n"), reading("k;a\nx;y\n"), reading("k, a\nx, y\n"),
        reading("\"k\",\"a\"\nx,y\n"), reading("k,a\nx,y\n", {.nulls = {"y"}}),
        reading("k,a\nx,y\n", {.quote = "none"}), reading("k,a\nx,y\n", {.pad = true})}) {
    CHECK(other != reading("k,a\nx,y\n"));
  }
}

TEST_CASE("the one place in a JSON document that could hold rows is found") {
  const auto place = [](const char* text) { return rows_of_text(text)->facts().records; };
  CHECK(place(R"([{"a":1}])") == ".");
  CHECK(place("{\"a\":1}\n{\"a\":2}").empty());
  CHECK(place(R"({"n":[1],"e":[],"m":{"p":{"q":1}},"a":{"b":{"c":[{"k":[{}]}]}}})") == "a.b.c");
  CHECK(place(R"({"data":{"items":[]}})") == "data.items");
  CHECK(place(R"({"x":{"l":[{}]},"y":{"l":[{}]}})") == ".");
  CHECK(place(R"({"n":2,"by":{"x":{"a":1},"y":{"a":2}}})") == "by");
  CHECK_SAYS(reading_of(R"({"columns":[{}],"the rows":[[1]]})"),
             "--records columns or --records 'the rows'");
  const std::string two = R"({"named":[["k","n"],["a",1]],"bare":[[1,"a"],[2,"b"]]})";
  CHECK_SAYS(reading_of(two), "--records named or --records bare --header none;");
  CHECK(reading_of(two, {.header = "none", .records = "bare"}) ==
        "column_1=1 column_2=a / column_1=2 column_2=b");
}

TEST_CASE("a kept place that has no rows is an error, but JSON Lines have no place") {
  const Layout kept{.records = "data", .stored_columns = {"id"}};
  CHECK_SAYS(reading_of(R"({"data":null,"errors":[{"id":5}]})", kept), "--records errors");
  CHECK_SAYS(reading_of(R"({"data":[],"errors":[{"id":5}]})", kept), "no rows at 'data'");
  CHECK_SAYS(reading_of(R"({"data":{"error":{"id":5}}})", kept), "no rows at 'data'");
  CHECK_SAYS(reading_of(R"([{"id":5}])", kept), "--records .");
  CHECK_SAYS(reading_of("{}", {.records = ".", .stored_columns = {"key"}}), "no rows at the top");
  CHECK(reading_of(R"({"data":[],"errors":[]})", kept).empty());
  CHECK(reading_of("{\"id\":1}\n{\"id\":2}", kept) == "id=1 / id=2");
}

TEST_CASE("an object of objects is keyed by its names, and arrays have a header") {
  const std::string keyed = R"({"a":{"n":1,"key":7}, "b\u00e9":{"n":2}})";
  CHECK(reading_of(keyed) == "key=a n=1 key_2=7 / key=bé n=2");
  CHECK(rows_of_text(keyed)->facts().key == std::vector<std::string>{"key"});
  CHECK(reading_of("[[\"k\",\n\"a\"],[1,null],[2,\"\"],[3],4]") ==
        "k=1 / k=2 a= / !too few cells / !not an array");
  CHECK(reading_of(R"(["a", 2])") == "value=a / value=2");
  CHECK_SAYS(reading_of(R"({"n":1,"l":["a"]})", {}, "t.json"), "--records l");
  CHECK(reading_of(R"(["a"])", {.stored_columns = {"id"}}) == "!not an object");
  CHECK(reading_of("[\"k\",\"a\"]\n[1,[2]]\n") == "k=1 a=[2]");
}

TEST_CASE("JSON reads the same wherever the bytes in memory end") {
  for (const std::string text : {R"({"n":12,"by":{"a\"":{"k":[1,{}]}, "b":{"k":22}}})",
                                 R"({"rows":[["k","n"], ["a",-1.5]]})", "[10, true]"}) {
    for (std::size_t inside = 1; inside < text.size(); ++inside) {
      CAPTURE(inside);
      CHECK(reading_of(std::string(importing::piece_bytes - inside, ' ') + text) ==
            reading_of(text));
    }
  }
}

TEST_CASE("a sheet's number is a date, a time or a code only by its format") {
  using Format = importing::NumberFormat;
  CHECK(shown_by({}, "1.1000000000000001") == "1.1");
  CHECK(shown_by({}, "1.5E3") == "1500");
  CHECK(shown_by({}, "12345678901234567") == "12345678901234567");
  CHECK(shown_by({}, "INF") == "no number");
  for (const char* code : {"General", "0.00E+00", R"(0 "days";[Red]-0\d)", "[$-409]#,##0", "0%"})
    CHECK(shown_by(Format{code}, "46082") == "46082");
  CHECK(shown_by(Format::built_in(14), "46082") == R"("2026-03-01")");
  CHECK(shown_by(Format{"mmm"}, "44620", true) == R"("2026-03-01")");
  CHECK(shown_by(Format{"d.m.yy"}, "46082.5") == R"("2026-03-01 12:00:00")");
  CHECK(shown_by(Format::built_in(22), "46081.99999999999") == R"("2026-03-01 00:00:00")");
  CHECK(shown_by(Format::built_in(14), "59") == R"("1900-02-28")");
  CHECK(shown_by(Format::built_in(14), "61") == R"("1900-03-01")");
  CHECK(shown_by(Format::built_in(14), "-1") == "-1");
  CHECK(shown_by(Format{"[h]:mm"}, "1.5") == R"("36:00:00")");
  CHECK(shown_by(Format{"00000"}, "417") == R"("00417")");
  CHECK(shown_by(Format{R"(000\-00)"}, "123456") == R"("1234-56")");
}

TEST_CASE("a sheet's cells keep their places and their kinds") {
  CHECK(sheet_lines(
            R"(<row r="2"><c r="B2" t="s"><v>0</v></c><c t="b"><v>1</v></c><c s="3"/></row>)"
            R"(<row/><row><c t="inlineStr"><is><t>7</t></is></c>)"
            R"(<c t="e"><f>1/0</f><v>#N/A</v></c><c t="str"><f>""</f><v/></c></row>)",
            "<si><r><t>a_x000D_</t></r><r><t>_x005F_x0041_</t></r><rPh><t>b</t></rPh></si>") ==
        "\n[null,\"a\\r_x0041_\",true]\n\n[\"7\",\"#N/A\"]\n");
  CHECK_SAYS(sheet_lines("<row><c><f>A2</f><v/></c></row>"), "row 1 of w: a formula has no result");
  CHECK_SAYS(sheet_lines(R"(<row><c t="s"><v>0</v></c></row>)"), "a text that the workbook lacks");
  CHECK_SAYS(sheet_lines(R"(<row r="2"/><row r="2"/>)"), "out of order");
  CHECK_SAYS(sheet_lines("<row>"), "w is damaged");
}

}  // namespace omnigraph::test
