#pragma once

#include <fmt/format.h>
#include <sys/stat.h>

#include <utility>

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

/// No other file gets the identity of one that is open.
[[nodiscard]] inline std::pair<dev_t, ino_t> identity_of_file(const Path& path) {
  const struct stat status = status_of_file(path);
  return {status.st_dev, status.st_ino};
}

[[nodiscard]] inline Error replaced_in_use(const Path& path) {
  return {ErrorKind::busy,
          fmt::format("'{}' was removed or replaced while it was in use", path.string()),
          "run the command again"};
}

}  // namespace omnigraph
