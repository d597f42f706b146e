#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace omnigraph::ui {

/// A span of time, cut into round periods of UTC, such as days or months.
struct Periods {
  std::string_view unit;
  /// In Unix milliseconds: where each period starts, and then where the last one ends.
  std::vector<std::int64_t> bounds;
  std::size_t label_length = 0;  ///< How much of an ISO time tells two periods apart.

  /// The shortest periods of which about a hundred cover both times, given in milliseconds.
  [[nodiscard]] static Periods covering(std::int64_t first, std::int64_t last);

  [[nodiscard]] std::size_t size() const { return bounds.size() - 1; }
  /// Requires: `millis` is covered.
  [[nodiscard]] std::size_t index_of(std::int64_t millis) const;
  /// A time, as exactly as these periods need it.
  [[nodiscard]] std::string label(std::int64_t millis) const;
};

}  // namespace omnigraph::ui
