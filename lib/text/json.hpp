#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

/// Small JSON documents. Entities never pass through here.
namespace omnigraph {

using Json = nlohmann::ordered_json;

template <class T>
[[nodiscard]] Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// The string at `key`, unless it is absent or null.
[[nodiscard]] inline std::optional<std::string> optional_string(const Json& object,
                                                                const char* key) {
  if (!object.contains(key) || object[key].is_null()) return std::nullopt;
  return object[key].get<std::string>();
}

/// Whether `text` is JSON that neither nests deeply nor has a key twice.
[[nodiscard]] bool is_strict_json(std::string_view text);
/// The document in `text` if it is such JSON, and otherwise a discarded value.
[[nodiscard]] Json parse_strictly(std::string_view text);

/// Paths and arguments may hold any bytes, and must not stop a document from printing.
[[nodiscard]] inline std::string compact(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

[[nodiscard]] inline std::string indented(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace omnigraph
