#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "omnigraph/error.hpp"

/// How the readers refuse an input.
namespace omnigraph::importing {

inline constexpr std::string_view nothing_was_written = "nothing was written; ";

[[nodiscard]] inline Error unreadable(const std::string& message, std::string_view hint,
                                      std::vector<std::string> other_hints = {}) {
  Error error{ErrorKind::bad_request, message, std::string{nothing_was_written}.append(hint)};
  error.other_hints = std::move(other_hints);
  return error;
}

/// The hint of `error`, for a command in which it is untrue or idle that nothing was written.
[[nodiscard]] inline std::string bare_hint(const Error& error) {
  return error.hint.substr(error.hint.starts_with(nothing_was_written) ? nothing_was_written.size()
                                                                       : 0);
}

/// Whether the input may be to blame, and not the disk, the store or the command line.
[[nodiscard]] inline bool is_fault_of_input(const Error& error) {
  return error.kind == ErrorKind::bad_request || error.kind == ErrorKind::over_limit;
}

}  // namespace omnigraph::importing
