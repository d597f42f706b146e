#pragma once

#include <cstdint>

#include "omnigraph/commit.hpp"

namespace omnigraph::store {

/// The commits written to one branch during one lifetime.
enum class Lane : std::int64_t { none = 0, main = 1 };  // NOLINT(performance-enum-size)

/// A change's place in the log: its commit, then its ordinal in that commit.
enum class Position : std::int64_t {};

[[nodiscard]] constexpr Position position_of(Seq seq, std::uint32_t ordinal) {
  return static_cast<Position>((static_cast<std::uint64_t>(seq) << 32) | ordinal);
}

[[nodiscard]] constexpr Position operator+(Position position, std::int64_t count) {
  return Position{static_cast<std::int64_t>(position) + count};
}

[[nodiscard]] constexpr std::int64_t operator-(Position later, Position earlier) {
  return static_cast<std::int64_t>(later) - static_cast<std::int64_t>(earlier);
}

[[nodiscard]] constexpr Seq seq_of(Position position) {
  return Seq{static_cast<std::int64_t>(position) >> 32};
}

[[nodiscard]] constexpr std::uint32_t ordinal_of(Position position) {
  return static_cast<std::uint32_t>(position);
}

}  // namespace omnigraph::store
