#include "lib/filter/json_path.hpp"

#include <algorithm>

#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

// The key or value that begins at `begin`.
std::string_view json_token_at(std::string_view json, std::size_t begin) {
  std::size_t depth = 0;
  std::size_t at = begin;
  for (bool in_string = false; at < json.size(); ++at) {
    const char c = json[at];
    if (in_string) {
      if (c == '\\') ++at;
      in_string = c != '"';
    } else if (c == '"') {
      in_string = true;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}' || c == ',' || c == ':') {
      if (depth == 0) break;
      if (c == ']' || c == '}') --depth;
    }
  }
  return json.substr(begin, at - begin);
}

/// Both view the JSON that they were found in.
struct JsonMember {
  std::string_view key;
  std::string_view value;
};

JsonMember json_member_at(std::string_view json, const JsonPath& path) {
  JsonMember found{{}, json};
  std::string scratch;
  for (const std::string& step : path) {
    const std::uint64_t wanted = parse_count(step).value_or(UINT64_MAX);
    std::uint64_t position = 0;
    const bool is_there = any_member(found.value, [&](auto key, auto value) {
      found = {key, value};
      return key.empty() ? position++ == wanted : unquote(key, scratch) == step;
    });
    if (!is_there) return {};
  }
  return found;
}

}  // namespace

bool any_member(std::string_view json,
                const std::function<bool(std::string_view, std::string_view)>& visit) {
  const bool is_object = json.starts_with('{');
  if (!is_object && !json.starts_with('[')) return false;
  for (std::size_t at = 1; at + 1 < json.size();) {
    const std::string_view key = is_object ? json_token_at(json, at) : std::string_view{};
    if (is_object) at = std::min(at + key.size() + 1, json.size());
    const std::string_view value = json_token_at(json, at);
    if (visit(key, value)) return true;
    at += value.size() + 1;
  }
  return false;
}

std::string_view value_at(std::string_view json, const JsonPath& path) {
  const std::string_view value = json_member_at(json, path).value;
  return value == "null" ? std::string_view{} : value;
}

std::string without(std::string_view json, const JsonPath& path) {
  if (path.empty()) return {};
  std::string rest{json};
  const auto [key, value] = json_member_at(json, path);
  if (value.empty()) return rest;
  const auto offset = [&](const char* place) {
    return static_cast<std::size_t>(place - json.data());
  };
  if (key.empty()) return rest.replace(offset(value.data()), value.size(), "null");
  std::size_t begin = offset(key.data());
  std::size_t end = offset(value.data()) + value.size();
  if (json[begin - 1] == ',') {
    --begin;
  } else if (json.substr(end).starts_with(',')) {
    ++end;
  }
  return rest.erase(begin, end - begin);
}

}  // namespace omnigraph
