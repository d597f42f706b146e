#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/import/read/dump.hpp"
#include "lib/load/load_input.hpp"

namespace omnigraph::importing {

/// What all the sound rows of a file hold.
struct Census {
  struct Column {
    Shapes shapes = 0;
    std::uint64_t filled = 0;
    bool has_escaped_null = false;  ///< As `\N`, which databases write for null.

    void add(const Column& other) {
      shapes |= other.shapes;
      filled += other.filled;
      has_escaped_null |= other.has_escaped_null;
    }
  };

  std::vector<Column> columns;
  std::uint64_t rows = 0;  ///< The bad ones too.
  std::uint64_t sound_rows = 0;
  Sightings repeated_headers;  ///< By offset.
};

/// A column that has shown text is text whatever else it holds, so its later cells are hardly
/// looked at. That does not go for those that `thorough` gives a spelling.
[[nodiscard]] Census take_census(Dump& dump,
                                 const std::vector<std::optional<Spelling>>& thorough = {});

}  // namespace omnigraph::importing
