#pragma once

#include <cstdint>
#include <exception>

/// The process-wide link between long work and whoever watches or cancels it.
/// Everything here is lock-free, so a signal handler may call the two request functions.
namespace omnigraph::activity {

/// Unwinds the work in hand: transactions roll back and temporary files go.
struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

/// Asks followers to return at their next block boundary.
void request_stop() noexcept;
[[nodiscard]] bool stop_requested() noexcept;

/// Makes all work throw Interrupted soon.
void request_interrupt() noexcept;
[[nodiscard]] bool interrupt_requested() noexcept;
void throw_if_interrupted();

/// Takes back both requests, so that new work can run once the old has ended.
void clear_requests() noexcept;

/// Names what `advance` counts from now on. `label` must be a string literal.
void begin(const char* label) noexcept;
/// Counts finished items, and is a point of interruption.
void advance(std::uint64_t items);

struct Progress {
  const char* label;
  std::uint64_t items;
};
[[nodiscard]] Progress progress() noexcept;

/// Calls `advance` once per batch, for loops too hot to touch an atomic on every item.
class Ticker {
 public:
  void tick() {
    if (++count_ % batch == 0) advance(batch);
  }

 private:
  static constexpr std::uint32_t batch = 1024;
  std::uint32_t count_ = 0;
};

}  // namespace omnigraph::activity
