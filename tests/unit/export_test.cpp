#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "tests/support/temp_graph.hpp"

namespace omnigraph::test {

TEST_CASE("a scan is whole and in order where ids and images outgrow a batch") {
  TempGraph graph;
  std::map<std::string, std::string> notes;
  // Gives a note of `size` bytes to every `stride`th part.
  const auto write = [&](LoadMode mode, int stride, std::size_t size) {
    std::string lines;
    for (int part = 0; part < 1000; part += stride) {
      const std::string sku = fmt::format("{:04000}", part);
      notes[sku] = fmt::format("{:.<{}}", part, size);
      lines += fmt::format(R"({{"type":"Part","data":{{"sku":"{}","note":"{}"}}}}{})", sku,
                           notes[sku], '\n');
    }
    LoadRequest request;
    request.mode = mode;
    return load(*graph, file_with(lines), request).commit.value_or(Commit{}).counts;
  };
  write(LoadMode::append, 1, 10);
  write(LoadMode::merge, 2, 60'000);
  write(LoadMode::merge, 3, 20);
  write(LoadMode::merge, 4, 60'001);

  Recorder snapshot;
  export_graph(*graph, {}, snapshot);
  const auto same = [](const Recorder::RecordedChange& got, const auto& wanted) {
    return got.id == wanted.first && got.after.find('"' + wanted.second + '"') != std::string::npos;
  };
  CHECK(std::ranges::equal(snapshot.blocks.at(0).changes, notes, same));
  // Of the 200 that stay, the 50 multiples of 3 but not of 4 have that note already.
  CHECK(write(LoadMode::overwrite, 5, 20) == Counts{0, 150, 800});
}

}  // namespace omnigraph::test
