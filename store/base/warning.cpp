#include <algorithm>
#include <cstdio>
#include <mutex>
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

std::mutex warning_mutex;
std::function<void(const std::string&)> warning_handler;

}  // namespace

void warn(const std::string& text) {
  const std::scoped_lock lock{warning_mutex};
  if (warning_handler) {
    warning_handler(text);
    return;
  }
  std::string line = "warning: " + text;
  std::ranges::replace_if(
      line, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; }, ' ');
  std::fputs((line + "\n").c_str(), stderr);
}

void set_warning_handler(std::function<void(const std::string&)> handler) {
  const std::scoped_lock lock{warning_mutex};
  warning_handler = std::move(handler);
}

}  // namespace omnigraph
