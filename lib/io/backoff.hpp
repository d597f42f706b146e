#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

#include "omnigraph/error.hpp"

namespace omnigraph {

/// The pauses between attempts: each twice the last, up to the longest.
class Backoff {
 public:
  using Span = std::chrono::milliseconds;

  Backoff() = default;
  Backoff(Span first, Span longest) : pause_{first}, longest_{longest} {}

  [[nodiscard]] double seconds() const { return std::chrono::duration<double>{pause_}.count(); }

  /// False if a stop was asked for, or `go_on` said no, before the pause was over.
  bool wait(Span at_least = {}, const std::function<bool()>& go_on = {}) {
    const auto end = std::chrono::steady_clock::now() + std::max(pause_, at_least);
    pause_ = std::min(pause_ * 2, longest_);
    for (;; std::this_thread::sleep_for(Span{10})) {
      activity::throw_if_interrupted();
      if (activity::stop_requested() || (go_on && !go_on())) return false;
      if (std::chrono::steady_clock::now() >= end) return true;
    }
  }

 private:
  Span pause_{250};
  Span longest_ = std::chrono::seconds{30};
};

}  // namespace omnigraph
