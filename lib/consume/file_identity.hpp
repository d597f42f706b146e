#pragma once

#include <fmt/format.h>
#include <sys/stat.h>

#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"

/// How a sink tells that a file which it holds open is no longer the one at its path.
namespace omnigraph {

/// All zeros if there is no such file.
[[nodiscard]] inline struct stat status_of_file(const Path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) status = {};
  return status;
}

[[nodiscard]] inline Error replaced_in_use(const Path& path) {
  return {ErrorKind::busy,
          fmt::format("'{}' was removed or replaced while it was in use", path.string()),
          "run the command again"};
}

/// Before a position is saved: throws a busy error unless its lock still keeps others out.
inline void require_lock(const LockedPath& lock) {
  if (!lock.in_place()) throw replaced_in_use(with_suffix(lock.path(), ".lock"));
}

}  // namespace omnigraph
