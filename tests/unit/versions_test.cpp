// A type's first commit is found through signposts, and all later ones through rows. Both must
// answer as a plain map does, also once cleanup has thinned them out.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <map>
#include <random>

#include "lib/state/state.hpp"
#include "tests/unit/work.hpp"

namespace omnigraph::test {
namespace {

using TextsById = std::map<std::string, std::string>;

std::string numbered_id(std::size_t number) {
  return fmt::format("n{:04}", number);
}

void overwrite_with(Graph& graph, const TextsById& texts) {
  auto entity = texts.begin();
  const auto lines = [&](int) {
    const auto& [id, text] = *entity++;
    // The types on either side of N in the log have the same ids.
    return fmt::format(R"({{"type":"M","data":{{"k":"{0}"}}}}
{{"type":"N","data":{{"k":"{0}","text":"{1}"}}}}
{{"type":"O","data":{{"k":"{0}0"}}}})",
                       id, text);
  };
  load_lines(graph, 0, static_cast<int>(texts.size()), lines, LoadMode::overwrite);
}

void check_lookups(Graph& graph, const TextsById& texts, std::mt19937& chance) {
  Reading tx{graph};
  State state{tx, tx.commit_at(tx.last_seq())};
  const Type& type = *state.catalog().change_order().at(1);
  const auto image_of = [](const TextsById::value_type& entity) {
    return fmt::format("\"{}\"\x1F\"{}\"", entity.first, entity.second);
  };
  std::size_t number = 0;
  for (int lookup = 0; lookup < 600; ++lookup) {
    // Mostly the same id or a near one, and at times a leap in either direction.
    number = (number + chance() % (chance() % 8 == 0 ? 1000 : 4)) % 1000;
    const std::string id = numbered_id(number);
    const auto known = texts.find(id);
    REQUIRE(state.contains(type, id) == (known != texts.end()));
    REQUIRE(state.find(type, id).value_or("") == (known != texts.end() ? image_of(*known) : ""));
  }
  const std::string from = numbered_id(chance() % 1000);
  auto expected = texts.lower_bound(from);
  state.browse(type, from, [&](std::string_view id, Image image) {
    REQUIRE(expected != texts.end());
    REQUIRE(id == expected->first);
    REQUIRE(image == image_of(*expected++));
    return true;
  });
  CHECK(expected == texts.end());
}

}  // namespace

TEST_CASE("an entity is found wherever its newest version is") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    std::mt19937 chance{seed};
    TempGraph graph{
        "node M { k: String @key }  node N { k: String @key  text: String }  "
        "node O { k: String @key }"};
    TextsById texts;
    for (const unsigned changes : {1500U, 30U, 400U, 3000U}) {
      for (unsigned change = 0; change < changes; ++change) {
        const std::string id = numbered_id(5 + chance() % 990);
        const std::size_t size = chance() % (chance() % 40 == 0 ? 30'000 : 200);
        texts[id].assign(size, static_cast<char>('a' + chance() % 26));
        if (chance() % 3 == 0) texts.erase(id);
      }
      overwrite_with(*graph, texts);
      if (changes == 1500) CHECK(rows_in(*graph, "versions") == 0);
      check_lookups(*graph, texts, chance);
      if (seed % 2 == 0) continue;
      cleanup(*graph, {.keep = 0, .confirm = true});
      check_lookups(*graph, texts, chance);
    }
    CHECK(verify_journal(*graph).problem.value_or("") == "");
  }
}

TEST_CASE("browsing gets past many entities that are gone") {
  TempGraph graph{"node N { k: String @key }"};
  const auto line = [](int n) {
    return fmt::format(R"({{"type":"N","data":{{"k":"{:05}"}}}})", n);
  };
  load_lines(*graph, 0, 12'000, line);
  load_lines(
      *graph, 0, 4, [&](int n) { return line(n < 2 ? n : 11'990 + n); }, LoadMode::overwrite);
  Reading tx{*graph};
  State state{tx, tx.commit_at(tx.last_seq())};
  std::string ids;
  state.browse(*state.catalog().change_order()[0], "00001", [&](std::string_view id, Image) {
    ids.append(id) += ' ';
    return true;
  });
  CHECK(ids == "00001 11992 11993 ");
}

}  // namespace omnigraph::test
