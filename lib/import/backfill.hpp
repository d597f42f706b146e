#pragma once

#include "lib/import/import.hpp"

namespace omnigraph::importing {

/// `import_files` for a request that `is_history`.
ImportResult backfill(const Path& store, const ImportRequest& request);

}  // namespace omnigraph::importing
