#pragma once

#include "lib/replica/bookkeeping.hpp"

namespace omnigraph::replica {

/// A SQLite replica of format 1 knows its tables by their types' names, and its columns only by
/// their order. This gives them the ids and slots that they had just before `block`. A table that
/// does not fit keeps an empty id, and gets columns by their names alone.
void adopt_format_1(Replica& db, Mapping& mapping, const Block& block);

}  // namespace omnigraph::replica
