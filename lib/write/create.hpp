#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "lib/io/durable_file.hpp"
#include "omnigraph/graph.hpp"
#include "omnigraph/schema.hpp"
#include "store/connection/sqlite.hpp"

namespace omnigraph {

/// As `Graph::create`, but the store appears at `path` only once `fill` has written to it and
/// returned. If that throws or is killed, there is no store. `date` is the root commit's time.
void create_store(const Path& path, std::string_view schema_source, std::string_view schema_name,
                  std::optional<std::int64_t> date, const std::function<void(Graph&)>& fill,
                  mode_t mode = open_file_mode);

/// The same for a store that `fill` finds with nothing but its tables.
void build_store(const Path& path, mode_t mode, const std::function<void(Graph&)>& fill);

/// Writes the first commit, of a `main` that is there already.
void write_root(store::Database& db, std::string_view source, const std::vector<Lineage>& lineages,
                std::int64_t date);

}  // namespace omnigraph
