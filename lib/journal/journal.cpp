#include <fmt/format.h>

#include "lib/cursor/bookmark.hpp"
#include "lib/journal/chain.hpp"
#include "lib/state/authorship.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph {
namespace {

JournalEvent as_authored(Reading& tx, JournalEvent event) {
  if (!event.commit_id || event.actor) return event;
  if (const auto commit = tx.find_commit(*event.commit_id)) event.actor = author_of(tx, *commit);
  return event;
}

}  // namespace

JournalEnd read_journal(Graph& graph, const JournalRequest& request,
                        const std::function<void(const JournalEvent&)>& visit) {
  if (request.limit == 0U) throw Error{ErrorKind::bad_request, "the limit must be at least 1"};
  Reading tx{graph};
  const auto last = static_cast<std::uint64_t>(tx.last_event().seq);
  if (request.since > last) {
    throw rejected(fmt::format("event {} is beyond the last one, {}", request.since, last),
                   "if the store was replaced, read the journal again from 0");
  }
  const auto reclaimed = [&](const JournalEvent& event) {
    const auto commit = event.commit_id ? tx.find_commit(*event.commit_id) : std::nullopt;
    return commit && commit->reclaimed();
  };
  JournalEnd end{request.since};
  std::uint64_t left = request.limit.value_or(UINT64_MAX);
  bool any_given = false;
  tx.scan_events(static_cast<std::int64_t>(request.since), [&](JournalEvent event) {
    const auto hidden = [&] { return request.visible && !request.visible(as_authored(tx, event)); };
    if (event.kind == revocation_kind && hidden()) event.actor.reset();
    const bool shown = !hidden();
    const bool hole = shown && request.live && reclaimed(event);
    if (hole && request.stop_at_hole && any_given) return false;
    end.cursor = static_cast<std::uint64_t>(event.seq);
    end.gap = end.gap || hole;
    if (!shown || hole) return true;
    any_given = true;
    visit(event);
    return --left > 0;
  });
  return end;
}

}  // namespace omnigraph
