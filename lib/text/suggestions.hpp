#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace omnigraph {

/// The candidate that is the fewest edits away from `typed`. Empty unless at most a third of the
/// letters differ, or one begins with the other.
[[nodiscard]] std::string nearest(std::string_view typed,
                                  const std::vector<std::string>& candidates);

/// "; did you mean 'X'?" for the nearest candidate; empty if none is near.
[[nodiscard]] std::string did_you_mean(std::string_view typed,
                                       const std::vector<std::string>& candidates);

}  // namespace omnigraph
