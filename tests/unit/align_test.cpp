#include "lib/format/report/align.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>

namespace omnigraph {
namespace {

using Letters = std::vector<std::string_view>;

Letters random_letters(std::mt19937& random) {
  constexpr std::array<std::string_view, 5> alphabet{"a", "b", "é", " ", "店"};
  Letters letters(random() % 14);
  for (std::string_view& letter : letters) letter = alphabet.at(random() % alphabet.size());
  return letters;
}

std::size_t longest_common_run(const Letters& a, const Letters& b) {
  std::vector<std::vector<std::size_t>> best(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j)
      best[i + 1][j + 1] = a[i] == b[j] ? best[i][j] + 1 : std::max(best[i][j + 1], best[i + 1][j]);
  }
  return best.back().back();
}

template <class Sequence>
Sequence with_edits(const Sequence& before, const Sequence& after, const std::vector<Edit>& edits) {
  Sequence result;
  std::size_t at = 0;
  for (const Edit& edit : edits) {
    for (; at < edit.old_begin; ++at) result.push_back(before.at(at));
    for (std::size_t i = edit.new_begin; i < edit.new_end; ++i) result.push_back(after.at(i));
    at = edit.old_end;
  }
  for (; at < before.size(); ++at) result.push_back(before[at]);
  return result;
}

}  // namespace

TEST_CASE("edits turn one list or text into the other, and a list's are the fewest") {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const Letters before = random_letters(random);
    const Letters after = random_letters(random);
    const std::vector<Edit> edits = list_edits(before, after);
    REQUIRE((with_edits(before, after, edits) == after));
    std::size_t kept = before.size();
    for (const Edit& edit : edits) kept -= edit.old_end - edit.old_begin;
    REQUIRE(kept == longest_common_run(before, after));

    std::string old;
    std::string now;
    for (const std::string_view letter : before) old += letter;
    for (const std::string_view letter : after) now += letter;
    REQUIRE((with_edits(old, now, word_edits(old, now)) == now));
  }
}

}  // namespace omnigraph
