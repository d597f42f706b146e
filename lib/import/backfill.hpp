#pragma once

#include "omnigraph/import.hpp"

namespace omnigraph::importing {

/// `import_files` for a request that has `versions`. docs/backfill.md has the rules.
ImportResult backfill(const Path& store, const ImportRequest& request);

}  // namespace omnigraph::importing
