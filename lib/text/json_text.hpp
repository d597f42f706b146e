#pragma once

#include <string>
#include <string_view>

/// JSON strings in their one canonical spelling, which escapes only what JSON must.
namespace omnigraph {

/// The offset of the first byte of `text` that needs an escape, or its size.
[[nodiscard]] std::size_t first_json_special(std::string_view text);

void append_json_string(std::string& out, std::string_view text);
[[nodiscard]] std::string json_string(std::string_view text);

/// The text of a canonical JSON string: a view into `json`, or into `scratch` if it has escapes.
[[nodiscard]] std::string_view unquote(std::string_view json, std::string& scratch);
[[nodiscard]] std::string unquote(std::string_view json);

[[nodiscard]] bool is_utf8(std::string_view text);

}  // namespace omnigraph
