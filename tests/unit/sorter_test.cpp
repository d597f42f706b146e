#include "lib/io/sorter.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace omnigraph {

TEST_CASE("a sorter gives what a plain sort gives, in memory and through files") {
  using Pairs = std::vector<std::pair<std::string, std::string>>;
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    std::mt19937 chance{seed};
    // Shared prefixes of every length, NULs and high bytes are what a digit sort can get wrong.
    const auto text = [&](std::size_t prefix) {
      std::string bytes(prefix, 'p');
      for (auto left = chance() % 12; left > 0; --left)
        bytes += std::string_view{"\0a\xFF", 3}[chance() % 3];
      return bytes;
    };
    const std::size_t budget = seed % 3 == 0 ? 4000 : 1U << 24;
    Sorter sorter{budget};
    Sorter other{budget};
    Pairs expected;
    for (int i = 0; i < 3000; ++i) {
      // Large records stay in their file, and are compared there: by key, and on a tie by value.
      const bool large_key = i % 500 == 7;
      const bool large_value = i % 500 == 8;
      const auto& [key, value] = expected.emplace_back(
          large_value ? "tie" : text(large_key ? 69'630 : (seed % 2 == 0 ? seed : seed * 15)),
          text(large_value ? 69'630 : 0));
      (i % 3 == 0 ? other : sorter).add(key, value);
    }
    sorter.absorb(std::move(other));
    std::ranges::sort(expected);
    for (int pass = 0; pass < 2; ++pass) {
      Pairs actual;
      for (auto reader = sorter.read(); reader.next();)
        actual.emplace_back(reader.key(), reader.value());
      CHECK(actual == expected);
    }
  }
}

}  // namespace omnigraph
