#include "lib/text/json.hpp"
#include "lib/text/json_text.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph {

JsonOut& JsonOut::string(std::string_view text) {
  return first_json_special(text) == text.size() ? word(text) : raw(json_string(text));
}

JsonOut& JsonOut::value(const std::vector<std::string>& texts) {
  begin_array();
  for (const std::string& text : texts) value(text);
  return end_array();
}

JsonOut& JsonOut::value(std::string_view text) {
  return is_utf8(text) ? string(text) : raw(compact(text));
}

JsonOut& JsonOut::key_with_escapes(std::string_view name) {
  const std::string quoted = json_string(name);
  return key(std::string_view{quoted}.substr(1, quoted.size() - 2));
}

void JsonOut::new_line() {
  constexpr std::string_view margin = "\n                                ";
  out_ << margin.substr(0, 1 + 2 * depth_);
  for (std::size_t level = margin.size() / 2; level < depth_; ++level) out_ << "  ";
}

void JsonOut::reindent(std::string_view json) {
  for (std::size_t at = 0; at < json.size();) {
    const char c = json[at];
    const std::string_view pair = json.substr(at, 2);
    std::size_t end = at + 1;
    if (pair == "[]" || pair == "{}") {
      ++end;
    } else if (c == '"') {
      while (end < json.size() && json[end] != '"') end += json[end] == '\\' ? 2U : 1U;
      ++end;
    } else if (c == ']' || c == '}') {
      --depth_;
      new_line();
    }
    out_ << json.substr(at, end - at);
    const bool opens = (c == '[' || c == '{') && end == at + 1;
    if (opens) ++depth_;
    if (opens || c == ',') new_line();
    if (c == ':') out_ << ' ';
    at = end;
  }
}

}  // namespace omnigraph
