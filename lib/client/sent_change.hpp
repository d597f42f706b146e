#pragma once

#include <simdjson.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "omnigraph/schema.hpp"

namespace omnigraph {

/// An image as a page has it: compact JSON by name, in the order of the page. Numbers are as they
/// were written, strings have their one spelling, and null is empty.
struct SentImage {
  using Value = std::pair<std::string, std::string>;

  std::vector<Value> properties;
  std::array<std::string, 2> ends;
};

/// A change as a page has it, before a type gives its values their slots. It views the page.
struct SentChange {
  Kind kind = Kind::node;
  std::string_view type_id;
  std::string_view type_name;
  std::string_view id;
  Op op = Op::insert;
  SentImage before;  ///< Empty for an insert.
  SentImage after;   ///< Empty for a delete.

  /// Keeps the buffers of the last change.
  void read(simdjson::ondemand::object& sent);
};

/// `text`, if it is a name or an id that a writer may print without escapes. Throws otherwise.
[[nodiscard]] std::string_view checked_word(std::string_view text);

/// Absent if it is missing or null.
[[nodiscard]] std::optional<simdjson::ondemand::value> optional_member(
    simdjson::ondemand::object& object, std::string_view name);

}  // namespace omnigraph
