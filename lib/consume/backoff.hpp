#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "store/base/activity.hpp"

namespace omnigraph {

/// The pauses between attempts: each twice the last, up to half a minute.
class Backoff {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>{pause_}.count(); }

  /// False if a stop was asked for before the pause was over.
  bool wait() {
    using namespace std::chrono_literals;
    const auto end = std::chrono::steady_clock::now() + pause_;
    pause_ = std::min<std::chrono::milliseconds>(pause_ * 2, 30s);
    while (!activity::stop_requested() && std::chrono::steady_clock::now() < end)
      std::this_thread::sleep_for(25ms);
    activity::throw_if_interrupted();
    return !activity::stop_requested();
  }

 private:
  std::chrono::milliseconds pause_{250};
};

}  // namespace omnigraph
