#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/history/state.hpp"
#include "lib/io/sorter.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {

/// A line's number and its image, packed so that they sort by line.
struct WantedLine {
  static constexpr std::size_t number_bytes = 5;

  std::uint64_t number;
  Image image;

  void pack(std::string& out) const {
    out.clear();
    append_fixed(out, number, number_bytes);
    out += image;
  }
  [[nodiscard]] static WantedLine unpack(std::string_view bytes) {
    ByteReader reader{bytes};
    return {reader.fixed(number_bytes), reader.rest()};
  }
};

/// The valid lines of a load. Both sorters hold WantedLine values.
struct LoadInput {
  /// `share` is how many inputs divide the memory of a load.
  explicit LoadInput(const Catalog& catalog, std::size_t share = 1);

  [[nodiscard]] std::uint64_t lines_of(const Type& type) const {
    return lines[static_cast<std::size_t>(type.number)];
  }

  Sorter named;                      ///< By entity key.
  Sorter anonymous;                  ///< Lines without an id, by `match_key`.
  std::vector<std::uint64_t> lines;  ///< By type number.
};

/// Parses and sorts all of `data`, on several threads if it is long. Throws for its first faults.
[[nodiscard]] LoadInput read_load_input(const File& data, const Catalog& catalog);

/// Sets `key` to what a line without an id must share with a stored entity to be that entity.
void match_key(std::string& key, const Type& type, Image image);

/// Moves the anonymous lines among the named. With `match`, each takes the lowest id of a stored
/// entity that it equals and that no other line has taken or named. The rest get fresh ids.
void assign_ids(LoadInput& input, State& stored, bool match);

}  // namespace omnigraph
