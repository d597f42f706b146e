#include <atomic>
#include "omnigraph/error.hpp"

namespace omnigraph::activity {
namespace {

std::atomic<bool> stopping{false};
std::atomic<bool> interrupting{false};
std::atomic<const char*> current_label{"working"};
std::atomic<std::uint64_t> items_done{0};

}  // namespace

void request_stop() noexcept {
  stopping = true;
}

bool stop_requested() noexcept {
  return stopping || interrupting;
}

void request_interrupt() noexcept {
  interrupting = true;
}

bool interrupt_requested() noexcept {
  return interrupting;
}

void throw_if_interrupted() {
  if (interrupting) throw Interrupted{};
}

void clear_requests() noexcept {
  stopping = interrupting = false;
}

void begin(const char* label) noexcept {
  items_done = 0;
  current_label = label;
}

void advance(std::uint64_t items) {
  items_done += items;
  throw_if_interrupted();
}

Progress progress() noexcept {
  return {current_label, items_done};
}

}  // namespace omnigraph::activity
