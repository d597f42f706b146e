#include "lib/journal/journal.hpp"

#include <fmt/core.h>

#include "lib/feed/bookmark.hpp"
#include "store/journal.hpp"
#include "store/store.hpp"

namespace omnigraph {

JournalEnd read_journal(Graph& graph, const JournalRequest& request,
                        const std::function<void(const JournalEvent&)>& visit) {
  if (request.limit == 0U) throw Error{ErrorKind::bad_request, "the limit must be at least 1"};
  const store::Reading reading{graph.store()};
  store::Database& db = graph.db();
  const auto last = static_cast<std::uint64_t>(store::last_event(db).value_or(JournalEvent{}).seq);
  if (request.since > last) {
    throw rejected(fmt::format("event {} is beyond the last one, {}", request.since, last),
                   "if the store was replaced, read the journal again from 0");
  }
  const auto reclaimed = [&](const JournalEvent& event) {
    const auto commit = event.commit_id ? store::find_commit(db, *event.commit_id) : std::nullopt;
    return commit && commit->reclaimed();
  };
  JournalEnd end{request.since};
  std::uint64_t left = request.limit.value_or(UINT64_MAX);
  store::scan_events(db, static_cast<std::int64_t>(request.since), [&](const JournalEvent& event) {
    end.cursor = static_cast<std::uint64_t>(event.seq);
    if (request.visible && !request.visible(event)) return true;
    if (request.live && reclaimed(event)) {
      end.gap = true;
      return true;
    }
    visit(event);
    return --left > 0;
  });
  return end;
}

}  // namespace omnigraph
