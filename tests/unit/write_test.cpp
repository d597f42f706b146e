#include "lib/write/write_path.hpp"

#include <doctest/doctest.h>

#include "lib/schema/parser.hpp"
#include "lib/schema/printer.hpp"
#include "lib/write/create.hpp"
#include "lib/write/schema_checks.hpp"
#include "tests/unit/work.hpp"

namespace omnigraph::test {
namespace {

constexpr const char* two_types = "node A { s: String? }  node B { s: String? }";

}  // namespace

TEST_CASE("a write refuses a wrong order") {
  TempGraph graph{two_types};
  const auto failure = [&](const std::function<void(Write&, const Type&, const Type&)>& calls) {
    return failure_of([&] {
      Writing tx{*graph};
      const WriteOptions options;
      Write write{tx, options, "test"};
      calls(write, *write.catalog().find(Kind::node, "A"), *write.catalog().find(Kind::node, "B"));
      write.finish();
    });
  };
  for (const char* second : {"1", "2"}) {
    CHECK(failure([&](Write& write, const Type& a, const Type&) {
            write.put(a, "2", "");
            write.put(a, second, "");
          }) == ErrorKind::internal);
  }
  CHECK(failure([](Write& write, const Type& a, const Type& b) {
          write.put(b, "1", "");
          write.put(a, "2", "");
        }) == ErrorKind::internal);
  CHECK(failure([](Write& write, const Type& a, const Type&) {
          write.put(a, "1", "");
          write.replace_all(a);
        }) == ErrorKind::internal);
  CHECK(failure([](Write& write, const Type& a, const Type&) {
          write.put(a, "1", "");
          write.set_schema("node A { s: String? }",
                           plan_on(write.base(), "node A { s: String? }", ""));
        }) == ErrorKind::internal);
  CHECK(!failure([](Write& write, const Type& a, const Type& b) {
    write.put(a, "2", "");
    write.replace_all(b);
    write.put(b, "1", "");
  }));
}

TEST_CASE("a transaction holds several commits, and one that fails leaves no trace") {
  TempGraph graph{"node A { n: I64? }"};
  const WriteOptions options;
  Writing tx{*graph};
  const auto commit = [&](const std::string& schema, const char* id, const char* image) {
    return failure_of([&] {
      Writing::Attempt attempt{tx};
      {
        Write write{tx, options, "test"};
        if (!schema.empty()) write.set_schema(schema, plan_on(write.base(), schema, ""));
        write.put(*write.catalog().change_order().at(0), id, image);
        write.finish();
      }
      attempt.keep();
    });
  };
  CHECK(!commit("", "a", "5"));
  CHECK(commit("node A { n: I64? @unique }", "b", "5") == ErrorKind::bad_request);
  CHECK(!commit("node A { n: F64? }", "b", "0.5"));
  tx.commit();
  CHECK(lines_of(*graph) == R"({"type":"A","id":"a","data":{"n":5.0}})"
                            "\n"
                            R"({"type":"A","id":"b","data":{"n":0.5}})"
                            "\n");
  const Verdict verdict = verify_journal(*graph);
  CHECK(!verdict.problem);
  CHECK(verdict.events == 3);
}

TEST_CASE("a new store appears only once it is filled") {
  const TempFolder folder;
  const auto create = [&](const char* statement) {
    return failure_of([&] {
      create_store(folder / "new.omni", two_types, "schema", {},
                   [&](Graph& graph) { mutate_on(graph, "main", statement); });
    });
  };
  CHECK(create("insert C { s: 1 }") == ErrorKind::bad_request);
  CHECK(std::filesystem::is_empty(folder / "."));
  CHECK(!create(R"(insert A { s: "x" })"));
  Graph graph{folder / "new.omni"};
  CHECK(take_census(graph, "main").types.at(0).entities == 1);
}

TEST_CASE("a printed type is the same type, and the rest of the schema's text stays") {
  const std::string kept =
      "\xEF\xBB\xBF// kept\ninterface I { at: Date? }\nnode Other {} // also\n";
  const TempGraph made{kept + R"x(
    node A @evolving @import_null("a\"b", also="c") implements I {
      "Nº \"1\"": I64 @key  size: enum(s, m)? @description("x\ny")  j: Json?  v: Vector(2)?  t: [String]?
      c: String? @unique  @check(c, "^\\d+$")  @range("Nº \"1\"", -1..) } // after
    edge E: A -> A @card(0..2) { @key(@src, @dst) })x"};
  Graph graph{made.folder / "graph.omni"};
  const auto catalog = graph.catalog();
  const std::string printed =
      source_with(*catalog, {*catalog->find(Kind::edge, "E"), *catalog->find(Kind::node, "A")});
  CHECK(printed != catalog->source());
  CHECK(printed.starts_with(kept));
  CHECK(printed.find("} // after") != std::string::npos);
  CHECK(plan_schema(*catalog, printed, "printed").steps.empty());
}

TEST_CASE("a stored schema opens even if today's rules would refuse it") {
  const SchemaPlan plan = plan_schema(Catalog{}, "node A { s: String? }", "");
  const std::string stored = R"(node A { s: String? @description("")  @range(s, 2..1) })";
  CHECK(failure_of([&] { std::ignore = parse_schema(stored, ""); }) == ErrorKind::bad_request);
  CHECK(Catalog{stored, plan.lineages}.names() == std::vector<std::string>{"A"});
}

TEST_CASE("a request to stop can be taken back") {
  TempGraph graph{two_types};
  activity::request_interrupt();
  CHECK_THROWS_AS(graph.mutate(R"(insert A { s: "x" })"), activity::Interrupted);
  activity::clear_requests();
  CHECK(!activity::stop_requested());
  graph.mutate(R"(insert A { s: "y" })");
  CHECK(take_census(*graph, "main").types.at(0).entities == 1);
}

}  // namespace omnigraph::test
