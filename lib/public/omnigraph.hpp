#pragma once

/// The library's public interface. docs/library.md shows its use.
// IWYU pragma: begin_exports
#include "lib/consume/consumer.hpp"
#include "lib/consume/cursor_file.hpp"
#include "lib/consume/sinks.hpp"
#include "lib/consume/status.hpp"
#include "lib/feed/baseline.hpp"
#include "lib/feed/source.hpp"
#include "lib/format/export_lines.hpp"
#include "lib/format/writer.hpp"
#include "lib/graph.hpp"
#include "lib/history/check.hpp"
#include "lib/history/diff.hpp"
#include "lib/history/entity.hpp"
#include "lib/history/export.hpp"
#include "lib/io/input.hpp"
#include "lib/journal/journal.hpp"
#include "lib/write/apply_schema.hpp"
#include "lib/write/branches.hpp"
#include "lib/write/cleanup.hpp"
#include "lib/write/load.hpp"
#include "lib/write/maintenance.hpp"
#include "lib/write/merge.hpp"
#include "lib/write/mutate.hpp"
#include "store/base/activity.hpp"
#include "store/base/error.hpp"
// IWYU pragma: end_exports
