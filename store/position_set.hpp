#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/position.hpp"

namespace omnigraph::store {

/// Positions of the log, as a bitmap that leaves out its empty words.
class PositionSet {
 public:
  struct Word {
    Position first;  ///< A multiple of 64.
    std::uint64_t bits;
  };
  using Words = std::span<const Word>;

  /// These take least memory if the positions of each commit ascend.
  void add(Position position) { add_bits(position, 1); }
  void add_run(Position first, std::uint64_t count);
  void add_all(PositionSet other);

  /// In order, each once. Valid until the next addition.
  [[nodiscard]] Words words();
  [[nodiscard]] std::uint64_t size();

  [[nodiscard]] std::string encode();
  [[nodiscard]] static PositionSet decode(std::string_view bytes);

 private:
  void add_bits(Position first, std::uint64_t count);

  std::vector<Word> words_;
  std::vector<std::size_t> recent_;  ///< Places in `words_`, by a hash of their commit.
};

/// The first position of `words` that is not before `from`. The words that lie before it are
/// dropped, so a later call cannot go back.
[[nodiscard]] inline std::optional<Position> first_from(PositionSet::Words& words, Position from) {
  for (; !words.empty(); words = words.subspan(1)) {
    const auto& [first, bits] = words.front();
    const std::int64_t skipped = std::max<std::int64_t>(from - first, 0);
    if (skipped < 64 && (bits >> skipped) != 0)
      return first + skipped + std::countr_zero(bits >> skipped);
  }
  return std::nullopt;
}

}  // namespace omnigraph::store
