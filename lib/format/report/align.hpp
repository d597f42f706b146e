#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

/// Which parts of two lists, or of two texts, differ.
namespace omnigraph {

/// A run of `before` that gives way to a run of `after`. Either may be empty.
struct Edit {
  std::size_t old_begin = 0;
  std::size_t old_end = 0;
  std::size_t new_begin = 0;
  std::size_t new_end = 0;
};

/// The fewest edits, in order. If more than two hundred items come or go, all from the first
/// difference to the last is one edit, since the search is quadratic in their number.
[[nodiscard]] std::vector<Edit> list_edits(std::span<const std::string_view> before,
                                           std::span<const std::string_view> after);

/// Edits of whole words, in bytes. Those that only a blank or a sign keeps apart are one.
[[nodiscard]] std::vector<Edit> word_edits(std::string_view before, std::string_view after);

}  // namespace omnigraph
