#include "lib/feed/follow.hpp"

#include <fmt/format.h>

#include <utility>

#include "lib/io/backoff.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {

void follow_feed(const std::function<bool(std::chrono::milliseconds wait)>& round,
                 const std::function<bool()>& may_repeat) {
  std::chrono::milliseconds wait{0};
  Backoff backoff;
  do {
    try {
      if (!round(std::exchange(wait, std::chrono::seconds{1}))) return;
      backoff = {};
    } catch (const Error& error) {
      if (error.kind != ErrorKind::busy || !may_repeat()) throw;
      warn(fmt::format("{}; trying again in {}s", error.what(), backoff.seconds()));
      backoff.wait();
    }
  } while (!activity::stop_requested());
}

}  // namespace omnigraph
