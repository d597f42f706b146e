// Values that share a hash. They were found by search, and each case first checks that they do.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "lib/value/index_hash.hpp"
#include "tests/unit/work.hpp"

namespace omnigraph::test {
namespace {

std::int64_t hash_in(std::uint32_t type, Slot slot, std::string_view value) {
  return lookup_hash(TypeNumber{type}, std::array{slot}, fmt::format(R"("{}")", value));
}

constexpr const char* linked = "node N { k: String @key }  edge E: N -> N @card(0..1)";

std::string insert_link(std::string_view from, std::string_view to) {
  return fmt::format(
      R"(insert N {{ k: "{0}" }} insert N {{ k: "{1}" }} insert E {{ from: "{0}", to: "{1}" }} )",
      from, to);
}

}  // namespace

TEST_CASE("two unique values with one hash are two values") {
  REQUIRE(hash_in(0, 0, "v213208") == hash_in(0, 0, "v19227823"));
  TempGraph graph{"node N { code: String? @unique  k: String @key }"};
  const auto give = [&](const char* key, const char* code) {
    return failure_of(
        [&] { graph.mutate(fmt::format(R"(insert N {{ k: "{}", code: "{}" }})", key, code)); });
  };
  CHECK(!give("a", "v213208"));
  CHECK(!give("b", "v19227823"));
  CHECK(give("c", "v19227823") == ErrorKind::bad_request);
  CHECK(mutate_on(*graph, "main", R"(delete N where code = "v19227823")").affected_nodes == 1);

  // An entity that moves from one to the other keeps its row in the index.
  CHECK(!give("a", "v19227823"));
  CHECK(give("c", "v19227823") == ErrorKind::bad_request);
  CHECK(!give("c", "v213208"));
  cleanup(*graph, {.keep = 0, .confirm = true});
  CHECK(give("d", "v19227823") == ErrorKind::bad_request);
  CHECK(!verify_journal(*graph).problem);
}

TEST_CASE("two sources with one hash each have their own edges") {
  REQUIRE(hash_in(1, from_slot, "v7414313") == hash_in(1, from_slot, "v7973213"));
  TempGraph graph{linked};
  graph.mutate(insert_link("v7414313", "x"));
  graph.mutate(insert_link("v7973213", "x"));
  CHECK(failure_of([&] { graph.mutate(insert_link("v7973213", "y")); }) == ErrorKind::bad_request);
  CHECK(mutate_on(*graph, "main", R"(delete N where k = "v7414313")").affected_edges == 1);
  CHECK(mutate_on(*graph, "main", R"(delete N where k = "x")").affected_edges == 1);
}

TEST_CASE("an edge whose two ends have one hash is found by each, also after one has moved") {
  REQUIRE(hash_in(1, from_slot, "v22086706") == hash_in(1, to_slot, "v3543683"));
  TempGraph graph{linked};
  graph.mutate(R"(insert N { k: "v22086706" } insert N { k: "v3543683" } insert N { k: "x" })");
  for (const char* from : {"v22086706", "x"}) {
    load_lines(*graph, 0, 1, [&](int) {
      return fmt::format(R"({{"edge":"E","id":"e","from":"{}","to":"v3543683"}})", from);
    });
  }
  CHECK(mutate_on(*graph, "main", R"(delete N where k = "v22086706")").affected_edges == 0);
  CHECK(mutate_on(*graph, "main", R"(delete N where k = "v3543683")").affected_edges == 1);
  CHECK(!verify_journal(*graph).problem);
}

}  // namespace omnigraph::test
