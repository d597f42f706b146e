#pragma once

#include <functional>
#include <optional>

#include "omnigraph/commit.hpp"
#include "store/connection/sqlite.hpp"

namespace omnigraph::store {

void insert_event(Database& db, const JournalEvent& event);
[[nodiscard]] std::optional<JournalEvent> last_event(Database& db);
/// Visits the events after `since`, oldest first, until `visit` returns false.
void scan_events(Database& db, std::int64_t since,
                 const std::function<bool(const JournalEvent&)>& visit);

}  // namespace omnigraph::store
