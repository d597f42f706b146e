#pragma once

#include <optional>

#include "omnigraph/consume.hpp"

namespace omnigraph::replica {

/// Takes no lock, and needs no write access. Absent if `file` has never been a replica.
[[nodiscard]] std::optional<SavedPosition> read_sqlite_position(const Path& file);

}  // namespace omnigraph::replica
