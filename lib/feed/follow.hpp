#pragma once

#include <chrono>
#include <functional>

namespace omnigraph {

/// The loop of every follower. Calls `round` until it returns false or `activity::request_stop` is
/// called. Each round is told how long its poll may wait for a commit; the first, not at all.
/// A busy error costs a warning and a pause if `may_repeat` says so, and otherwise ends the loop.
void follow_feed(const std::function<bool(std::chrono::milliseconds wait)>& round,
                 const std::function<bool()>& may_repeat);

}  // namespace omnigraph
