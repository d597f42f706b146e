#pragma once

#include <optional>

#include "lib/consume/status.hpp"

namespace omnigraph::replica {

/// Takes no lock, and needs no write access. Absent if `file` has never been a replica.
[[nodiscard]] std::optional<SavedPosition> read_sqlite_position(const Path& file);

}  // namespace omnigraph::replica
