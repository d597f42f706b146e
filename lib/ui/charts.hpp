#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "lib/format/html.hpp"
#include "omnigraph/commit.hpp"

/// Inline SVG. Places across are percentages, so a chart fits any width while its text keeps its
/// size. Times are Unix milliseconds.
namespace omnigraph::ui {

struct TimedCounts {
  std::int64_t time;
  Counts counts;
};

/// Inserts, updates and deletes over time, each in a labelled lane. A period with commits links to
/// the URL for its first and last millisecond. Requires: at least one commit.
[[nodiscard]] Html activity_chart(
    const std::vector<TimedCounts>& commits,
    const std::function<std::string(std::int64_t, std::int64_t)>& url);

struct TimedValue {
  std::int64_t time;
  std::string number;  ///< As JSON; empty while there is no value.
};

/// A line that holds each value until the next. Requires: oldest first, and at least one number.
[[nodiscard]] Html value_plot(std::string_view name, const std::vector<TimedValue>& values);

}  // namespace omnigraph::ui
