#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "lib/state/graph.hpp"
#include "store/records.hpp"

namespace omnigraph {

struct JournalRequest {
  std::uint64_t since = 0;
  std::optional<std::uint64_t> limit;
  bool live = false;  ///< Leaves out the mutations that cleanup has reclaimed.
  /// Empty shows every event. A revocation concerns every reader, so one that this hides is
  /// offered again without its actor. A merge or a revert without an actor is offered with that of
  /// the changes that it carries, which is "" if they have several.
  std::function<bool(const JournalEvent&)> visible;
  /// With `live`: once an event has been given, ends before the next that would be left out.
  bool stop_at_hole = false;
};

struct JournalEnd {
  std::uint64_t cursor = 0;  ///< The next `since`. It moves past hidden events too.
  bool gap = false;          ///< `live` left out an event that this reader would have seen.
};

/// Visits events oldest first. Throws if `since` is beyond the last one.
JournalEnd read_journal(Graph& graph, const JournalRequest& request,
                        const std::function<void(const JournalEvent&)>& visit);

struct Verdict {
  std::optional<std::string> problem;  ///< Names the first bad event or entity.
  bool only_checksums = false;         ///< The problem is one that `optimize` mends.
  std::uint64_t events = 0;
  std::string head;  ///< `SEQ:HASH` of the last good event.
};

/// Checks the file, the chain, each commit against its event, and the indexes against the log.
/// `anchor` is a head from an earlier verdict, which must still be in the chain.
[[nodiscard]] Verdict verify_journal(Graph& graph, const std::optional<std::string>& anchor = {});

}  // namespace omnigraph
