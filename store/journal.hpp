#pragma once

#include "omnigraph/commit.hpp"
#include "store/connection/sqlite.hpp"

namespace omnigraph::store {

void insert_event(Database& db, const JournalEvent& event);

}  // namespace omnigraph::store
