#include <doctest/doctest.h>

#include "lib/import/key_chooser.hpp"
#include "lib/import/plan/keys.hpp"
#include "lib/import/plan/plan.hpp"
#include "lib/import/read/name_dates.hpp"
#include "lib/import/respellings.hpp"
#include "lib/rewrite/choices.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

SurveyedTable table_of(const std::string& text, const ImportRequest& request) {
  std::vector<Input> inputs;
  add_inputs(inputs, {"t"}, tables_in({"t", StoredText{text}}, {}));
  return surveyed(open_tables(inputs, request, Catalog{}, nullptr).at(0));
}

ImportPlan plan_of(const std::string& text, const ImportRequest& request = {}) {
  return plan_import({table_of(text, request)}, request, nullptr);
}

std::string key_for(const std::string& text) {
  const ImportPlan plan = plan_of(text);
  std::vector<std::string> names;
  for (const PlannedColumn& column : plan.tables[0].columns) {
    if (column.is_key) names.push_back(column.name);
  }
  return joined(names, " ");
}

// `cells` are between bars. The column `other` has `beside` in each row.
std::string type_for(std::string_view cells, char separator = ',', const std::string& beside = "x",
                     const Settings& settings = {}) {
  std::string text = std::string{"id"} + separator + "v" + separator + "other\n";
  for (std::size_t at = 0, end = 0; at <= cells.size(); at = end + 1) {
    end = std::min(cells.find('|', at), cells.size());
    text += std::to_string(at) + separator + '"' + std::string{cells.substr(at, end - at)} + '"' +
            separator + '"' + beside + "\"\n";
  }
  ImportRequest request;
  request.settings = settings;
  request.settings[Setting::header] = {"first"};
  request.settings[Setting::skip_last] = {"0"};
  const ImportPlan plan = plan_of(text, request);
  return std::string{name_of(plan.type_of(plan.tables[0]).find_property("v")->type.scalar)};
}

std::string key_for_versions(const std::vector<std::string>& versions) {
  ImportRequest request;
  KeyChooser chooser{request};
  for (std::size_t at = 1; at < versions.size(); ++at)
    chooser.add_pair(table_of(versions[at - 1], request), table_of(versions[at], request));
  chooser.apply(request);
  return joined(request.guessed_keys.at("T"), " ");
}

std::string verdict_on(std::string_view stored, std::string_view written,
                       Case letters = Case::matters) {
  const auto how = respelling_of(stored, written, letters);
  if (!how) return "changed";
  CHECK(unspelled(stored) == unspelled(written));
  return std::string{how->cause} + (how->loses ? ", lost" : "");
}

}  // namespace

TEST_CASE("only dates, times and a download's number are cut from a file's name") {
  for (const auto& [path, type] : std::initializer_list<std::pair<std::string, std::string>>{
           {"dumps/shops-2026-03-01.csv.gz", "Shops"},
           {"shops20260301T0800Z.json", "Shops"},
           {"shops_01.03.2026 08-00.csv", "Shops"},
           {"shops 1 March 2026 (2).xlsx", "Shops"},
           {"1772352000_shops.tar.zst", "Shops"},
           {"shops_2026_Q1.csv", "Shops"},
           {"shops-2026", "Shops"},
           {"shops-26-03-01.csv", "Shops"},
           {"exports/shops/", "Shops"},
           {"ipv4.csv", "Ipv4"},
           {"ipv6-2026-03-01.csv", "Ipv6"},
           {"sp500.csv", "Sp500"},
           {"line-1-2026-03-01.csv", "Line1"},
           {"grammar-2026.csv", "Grammar"},
           {"march.csv", "March"},
           {"café.csv", "Cafe"},
           {"Feb-2016.csv", "Rows"},
           {"北京.csv", "Rows"},
           {"500-cities.csv", "Rows500Cities"}}) {
    CHECK(type_name_for(undated(stem_of(path))) == type);
  }
}

TEST_CASE("a name is like an id by its last word") {
  for (const char* name :
       {"id", "ID", "cveID", "userId", "zip_code", "Country Code", "uuid", "sku", "properties.id"})
    CHECK_MESSAGE(is_named_like_id(name), name);
  for (const char* name : {"paid", "GRID", "idea", "monkey", "id_type"})
    CHECK_MESSAGE(!is_named_like_id(name), name);
}

TEST_CASE("one file shows its key") {
  CHECK(key_for("name,zip_code,id\na,x,1\nb,y,2\n") == "id");
  CHECK(key_for("name,shop_id,sku\na,1,x\nb,1,y\n") == "sku");
  CHECK(key_for("name,id\na,1\nb,\n") == "name");
  CHECK(key_for("n,weight,name\n0,0.5,a\n1,1.5,b\n") == "name");
  CHECK(key_for("n,name\n2,a\n3,b\n") == "n");
  CHECK(key_for("town,year,n\na,2025,7\na,2026,7\n") == "town year");
  CHECK(key_for("a,b,c,d\nx,x,x,x\nx,x,y,x\n") == "a b c");
  CHECK(key_for(R"([{"tags": [1], "name": "a"}, {"tags": [2], "name": "b"}])") == "name");
  CHECK(key_for("a,b\nx,x\nx,y\n").empty());
  CHECK(key_for("id,name\n1,a\n1,a\n").empty());
}

TEST_CASE("several versions show the key that changes least") {
  CHECK(key_for_versions({"name,symbol\nMill,M\nInn,I\n", "name,symbol\nMill Ltd,M\nInn,I\n"}) ==
        "symbol");
  CHECK(key_for_versions({"name,code,n\na,x,7\nb,y,7\n", "name,code,n\na,x,8\nb,y,8\n"}) == "code");
  CHECK(key_for_versions({"a,b,n\nx,p,5\nx,q,6\ny,p,7\n", "a,b,n\nx,p,8\nx,q,6\ny,p,7\n"}) ==
        "a b");
  CHECK(key_for_versions({"a,b\nx,p\ny,p\n", "a,b\nx,p\nx,p\n", "a,b\nx,p\nx,p\n"}).empty());
}

TEST_CASE("a column is F64 only if nothing is lost") {
  for (const char* cells :
       {"3.50|12.00", "7.0|3.25", "3.50|12", "2.120|0.125", "0.10000000000000001|0.25"})
    CHECK_MESSAGE(type_for(cells) == "F64", cells);
  for (const char* cells :
       {"3.9|3.10", "3.5|2.120", "99999999999999.99", "0.10000000000000001|0.1", "2,5"})
    CHECK_MESSAGE(type_for(cells) == "String", cells);
}

TEST_CASE("a mark before three digits is read by what else the file shows") {
  CHECK(type_for("4.125", '\t') == "F64");
  CHECK(type_for("4.125", '\t', "2,5") == "String");
  CHECK(type_for("4.125|0.125", '\t', "2,5") == "F64");
  CHECK(type_for("4,125", ';') == "String");
  CHECK(type_for("4,125|2,5", ';') == "F64");
  CHECK(type_for("4.000", '\t', "2,5", {{Setting::decimal_mark, {"comma"}}}) == "I64");
}

TEST_CASE("ISO dates in JSON are dates, and other strings are text") {
  const ImportPlan plan = plan_of(R"([{"id": 1, "a": "2026-03-01", "b": "1 Mar 2026", "c": "5"}])");
  const Type& type = plan.type_of(plan.tables[0]);
  CHECK(type.find_property("a")->type.scalar == Scalar::date);
  CHECK(type.find_property("b")->type.scalar == Scalar::string);
  CHECK(type.find_property("c")->type.scalar == Scalar::string);
}

TEST_CASE("a respelling is told from a change") {
  const std::string moment = "the spelling of a date or time";
  CHECK(verdict_on("mill", " mill\u00a0") == "blanks at the ends");
  CHECK(verdict_on("caf\u00e9", "cafe\u0301") == "Unicode form");
  CHECK(verdict_on("a\nb", "a\r\nb") == "line ends");
  CHECK(verdict_on("00417", "417") == "leading zeros, lost");
  CHECK(verdict_on("417", "00417") == "leading zeros");
  CHECK(verdict_on("4006381333931", "4,00638E+12") == "a spreadsheet's exponent, lost");
  CHECK(verdict_on("4006380000000", "4.00638E+12") == "a spreadsheet's exponent");
  CHECK(verdict_on("2026-03-01", "3/1/26") == moment);
  CHECK(verdict_on("2026-03-01 20:05:00", "01/03/2026 8:05 PM") == moment);
  CHECK(verdict_on("2026-03-01T08:00:00Z", "2026-03-01 08:00:00+00:00") == moment);
  CHECK(verdict_on("09:30", "9:30") == moment);
  CHECK(verdict_on("Mill", "MILL", Case::is_spelling) == "case");
  for (const auto& [stored, written] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Mill", "MILL"},
           {"3.10", "3.1"},
           {"4006391333931", "4.00638E+12"},
           {"01/02/2026", "02/01/2026"},
           {"1926-03-01", "2026-03-01"},
           {"01.03.1926", "01.03.2026"},
           {"2026-03-01T08:00:00Z", "2026-03-01T08:00:00+01:00"},
           {"2026-03-01T08:00:00Z", "2026-03-01 08:00"},
           {"08:00:35", "08:00"}}) {
    CHECK_MESSAGE(verdict_on(stored, written) == "changed", written);
  }
}

TEST_CASE("stored text is read as a declared column is") {
  const auto read = [](Scalar scalar, const std::vector<std::string>& texts) {
    rewriting::Conversion reader{{}, "T", {"v", {scalar}}, {{Setting::null, {"-"}}}};
    for (const std::string& text : texts) reader.survey(text);
    reader.settle();
    std::string values;
    for (const std::string& text : texts) reader.append(values += '|', json_string(text), {});
    return values;
  };
  CHECK(read(Scalar::date, {"01/02/2026", "25/03/2026", "-", ""}) ==
        R"(|"2026-02-01"|"2026-03-25"||)");
  CHECK(read(Scalar::boolean, {"t", "f", "TRUE"}) == "|true|false|true");
  CHECK_THROWS_WITH(read(Scalar::date, {"01/02/2026"}), doctest::Contains("--date-order"));
  CHECK_THROWS_WITH(read(Scalar::f64, {"2,5"}), doctest::Contains("--decimal-mark"));
}

}  // namespace omnigraph::importing
