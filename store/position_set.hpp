#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "store/ids.hpp"

namespace omnigraph::store {

/// Positions of the log, as a bitmap that leaves out its empty words.
class PositionSet {
 public:
  struct Word {
    Position first;  ///< A multiple of 64.
    std::uint64_t bits;
  };

  /// These take least memory if the positions of each commit ascend.
  void add(Position position) { add_bits(position, 1); }
  void add_run(Position first, std::uint64_t count);
  void add_all(PositionSet other);

  /// In order, each once. Valid until the next addition.
  [[nodiscard]] std::span<const Word> words();
  [[nodiscard]] std::uint64_t size();

  [[nodiscard]] std::string encode();
  [[nodiscard]] static PositionSet decode(std::string_view bytes);

 private:
  void add_bits(Position first, std::uint64_t count);

  std::vector<Word> words_;
  std::vector<std::size_t> recent_;  ///< Places in `words_`, by a hash of their commit.
};

}  // namespace omnigraph::store
