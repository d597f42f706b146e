#include "lib/text/suggestions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

// Swapping two neighbours is one edit, as it is one slip.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

// A flag's dashes are no likeness.
std::string comparable(std::string_view word) {
  return lowered(word.substr(std::min(word.find_first_not_of('-'), word.size()), 64));
}

}  // namespace

std::string nearest(std::string_view typed, const std::vector<std::string>& candidates) {
  const std::string wanted = comparable(typed);
  std::string best;
  std::size_t fewest = std::numeric_limits<std::size_t>::max();
  for (const std::string& candidate : candidates) {
    const std::string other = comparable(candidate);
    const std::size_t edits = edit_distance(wanted, other);
    const bool begins_alike = std::min(wanted.size(), other.size()) >= 3 &&
                              (wanted.starts_with(other) || other.starts_with(wanted));
    if (edits < fewest && (begins_alike || edits <= std::max(wanted.size(), other.size()) / 3)) {
      fewest = edits;
      best = candidate;
    }
  }
  return best;
}

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& candidates) {
  const std::string best = nearest(typed, candidates);
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

}  // namespace omnigraph
