#pragma once

/// The library's public interface. docs/library.md shows its use.
// IWYU pragma: begin_exports
#include "omnigraph/change.hpp"
#include "omnigraph/commit.hpp"
#include "omnigraph/consume.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/feed.hpp"
#include "omnigraph/file.hpp"
#include "omnigraph/format.hpp"
#include "omnigraph/graph.hpp"
#include "omnigraph/history.hpp"
#include "omnigraph/import.hpp"
#include "omnigraph/schema.hpp"
#include "omnigraph/upkeep.hpp"
#include "omnigraph/write.hpp"
// IWYU pragma: end_exports
