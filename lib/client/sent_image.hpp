#pragma once

#include <simdjson.h>

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace omnigraph {

/// An image as a server sent it: compact JSON by name, in the order of the page. Numbers are as
/// they were written, strings have their one spelling, and null is empty.
struct SentImage {
  using Value = std::pair<std::string, std::string>;

  bool present = false;
  std::vector<Value> properties;
  std::array<std::string, 2> ends;

  void read(std::optional<simdjson::ondemand::value> value, bool edge);
};

}  // namespace omnigraph
