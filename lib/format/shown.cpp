#include "lib/format/shown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "lib/text/json_text.hpp"

namespace omnigraph {
namespace {

constexpr std::string_view null_word = "<null>";

// The word in quotes counts too, since that is how the word itself is shown.
bool looks_like_null(std::string_view text) {
  const std::size_t begin = text.find_first_not_of("\"\\");
  return begin != std::string_view::npos && text.substr(begin).starts_with(null_word) &&
         text.find_first_not_of("\"\\", begin + null_word.size()) == std::string_view::npos;
}

std::string step_to_key(std::string_view quoted) {
  const std::string_view key = quoted.substr(1, quoted.size() - 2);
  const bool bare = !key.empty() && std::ranges::all_of(key, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c >= 0x80;
  });
  return bare ? fmt::format(".{}", key) : fmt::format("[{}]", quoted);
}

void add_differences(std::vector<ShownDifference>& found, const std::string& path,
                     std::string_view before, std::string_view after) {
  if (before == after) return;
  const auto both_are = [&](char bracket) {
    return before.starts_with(bracket) && after.starts_with(bracket);
  };
  if (!both_are('[') && !both_are('{')) {
    const std::string_view missing = path.empty() ? null_word : "<absent>";
    found.push_back({path, std::string{before.empty() ? missing : before},
                     std::string{after.empty() ? missing : after}});
    return;
  }
  if (both_are('{')) {
    for (const auto& [step, old, now] : changed_members(before, after))
      add_differences(found, path + step, old, now);
    return;
  }
  std::vector<std::string_view> old = parts_of_container(before);
  std::vector<std::string_view> now = parts_of_container(after);
  old.resize(std::max(old.size(), now.size()));
  now.resize(old.size());
  for (std::size_t i = 0; i < old.size(); ++i) {
    if (old[i] != now[i]) add_differences(found, fmt::format("{}[{}]", path, i), old[i], now[i]);
  }
}

}  // namespace

std::vector<std::string_view> parts_of_container(std::string_view json) {
  std::vector<std::string_view> parts;
  std::size_t begin = 1;
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 1; at + 1 < json.size(); ++at) {
    const char c = json[at];
    if (c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    if (depth > 0 || (c != ',' && c != ':')) continue;
    parts.push_back(json.substr(begin, at - begin));
    begin = at + 1;
  }
  if (json.size() > 2) parts.push_back(json.substr(begin, json.size() - 1 - begin));
  return parts;
}

std::vector<ChangedMember> changed_members(std::string_view before, std::string_view after) {
  const std::vector<std::string_view> old = parts_of_container(before);
  const std::vector<std::string_view> now = parts_of_container(after);
  std::map<std::string_view, std::pair<std::string_view, std::string_view>> members;
  for (std::size_t i = 1; i < old.size(); i += 2) members[old[i - 1]].first = old[i];
  for (std::size_t i = 1; i < now.size(); i += 2) members[now[i - 1]].second = now[i];
  std::vector<ChangedMember> changed;
  for (const auto& [key, values] : members) {
    if (values.first != values.second)
      changed.push_back({step_to_key(key), values.first, values.second});
  }
  return changed;
}

std::string_view shown_value(std::string_view value, Scalar scalar, std::string& scratch) {
  if (value.empty()) return null_word;
  if (scalar == Scalar::json || !value.starts_with('"')) return value;
  const std::string_view text = unquote(value, scratch);
  return looks_like_null(text) ? value : text;
}

std::string shown_value(std::string_view value, Scalar scalar) {
  std::string scratch;
  return std::string{shown_value(value, scalar, scratch)};
}

std::vector<ShownDifference> shown_differences(std::string_view before, std::string_view after,
                                               Scalar scalar) {
  if (scalar != Scalar::json)
    return {{"", shown_value(before, scalar), shown_value(after, scalar)}};
  std::vector<ShownDifference> found;
  add_differences(found, "", before, after);
  return found;
}

}  // namespace omnigraph
