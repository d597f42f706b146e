#include <doctest/doctest.h>

#include <omnigraph.hpp>

#include "lib/io/input.hpp"
#include "tests/fuzz/targets.hpp"

namespace omnigraph::test {

TEST_CASE("each fuzz target holds on its corpus, and on every prefix of it") {
  for (const auto& [name, target] : fuzz_targets()) {
    int inputs = 0;
    for (const auto& entry :
         std::filesystem::directory_iterator{Path{OMNIGRAPH_FUZZ_CORPUS} / name}) {
      const std::string input = read_file(entry.path(), "input_bytes");
      for (std::size_t size = 0; size <= input.size(); ++size) {
        INFO(entry.path().string() << ", first " << size << " bytes");
        const auto& run = target;
        CHECK_NOTHROW(run(input.substr(0, size)));
      }
      ++inputs;
    }
    CHECK(inputs > 0);
  }
}

}  // namespace omnigraph::test
