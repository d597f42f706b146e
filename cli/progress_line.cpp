#include "cli/progress_line.hpp"

#include <fmt/format.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

#include "lib/format/width.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::cli {
namespace {

std::mutex stage_mutex;
std::string current_stage;

std::string what_is_going_on() {
  const std::scoped_lock lock{stage_mutex};
  if (!current_stage.empty()) return current_stage;
  const auto [label, items] = activity::progress();
  return label + (items > 0 ? ": " + grouped(items) : "");
}

}  // namespace

void show_progress(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  constexpr const char* erase_line = "\r\x1B[K";
  const auto started = std::chrono::steady_clock::now();
  const auto stopped = [&] { return stop.stop_requested(); };
  std::condition_variable_any timer;
  std::mutex mutex;
  std::unique_lock lock{mutex};
  bool shown = false;
  for (; !timer.wait_for(lock, stop, shown ? 200ms : 1000ms, stopped); shown = true) {
    const auto seconds = (std::chrono::steady_clock::now() - started) / 1s;
    std::fputs(fmt::format("{}{} ({}s)", erase_line, what_is_going_on(), seconds).c_str(), stderr);
  }
  if (shown) std::fputs(erase_line, stderr);
}

void show_stage(std::string stage) {
  const std::scoped_lock lock{stage_mutex};
  current_stage = std::move(stage);
}

}  // namespace omnigraph::cli
