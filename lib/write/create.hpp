#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "lib/state/graph.hpp"

namespace omnigraph {

/// As `Graph::create`, but the store appears at `path` only once `fill` has written to it and
/// returned. If that throws or is killed, there is no store. `date` is the root commit's time.
void create_store(const Path& path, std::string_view schema_source, std::string_view schema_name,
                  std::optional<std::int64_t> date, const std::function<void(Graph&)>& fill);

}  // namespace omnigraph
