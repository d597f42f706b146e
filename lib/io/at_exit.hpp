#pragma once

#include <functional>
#include <utility>

namespace omnigraph {

/// Runs `undo` when it goes, however that is. `undo` must not throw.
class [[nodiscard]] AtExit {
 public:
  explicit AtExit(std::function<void()> undo) : undo_{std::move(undo)} {}
  AtExit(const AtExit&) = delete;
  AtExit& operator=(const AtExit&) = delete;
  ~AtExit() { undo_(); }

 private:
  std::function<void()> undo_;
};

}  // namespace omnigraph
