#include "cli/progress.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <string>

#include "lib/format/width.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::cli {
namespace {

using namespace std::chrono_literals;

constexpr const char* erase_line = "\r\x1B[K";

std::mutex stage_mutex;
std::string current_stage;

std::string what_is_going_on() {
  const std::scoped_lock lock{stage_mutex};
  if (!current_stage.empty()) return current_stage;
  const auto [label, items] = activity::progress();
  return label + (items > 0 ? ": " + grouped(items) : "");
}

}  // namespace

void show_stage(std::string stage) {
  const std::scoped_lock lock{stage_mutex};
  current_stage = std::move(stage);
}

ProgressLine::ProgressLine() : thread_{[this] { run(); }} {}

ProgressLine::~ProgressLine() {
  {
    const std::scoped_lock lock{mutex_};
    done_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void ProgressLine::run() {
  const auto started = std::chrono::steady_clock::now();
  std::unique_lock lock{mutex_};
  bool shown = false;
  for (; !wake_.wait_for(lock, shown ? 200ms : 1000ms, [this] { return done_; }); shown = true) {
    const auto seconds = (std::chrono::steady_clock::now() - started) / 1s;
    std::fputs(fmt::format("{}{} ({}s)", erase_line, what_is_going_on(), seconds).c_str(), stderr);
  }
  if (shown) std::fputs(erase_line, stderr);
}

}  // namespace omnigraph::cli
