#pragma once

#include <optional>
#include <string>

#include "store/base/file.hpp"

/// How each sink's position is read without its lock. Absent means that none was ever saved.
namespace omnigraph {

[[nodiscard]] std::optional<std::string> read_folder_position(const Path& folder);
[[nodiscard]] std::optional<std::string> read_replica_position(const Path& file);

}  // namespace omnigraph
