#include "lib/format/shown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "lib/filter/json_path.hpp"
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
  std::vector<std::string_view> old = items_of(before);
  std::vector<std::string_view> now = items_of(after);
  old.resize(std::max(old.size(), now.size()));
  now.resize(old.size());
  for (std::size_t i = 0; i < old.size(); ++i) {
    if (old[i] != now[i]) add_differences(found, fmt::format("{}[{}]", path, i), old[i], now[i]);
  }
}

}  // namespace

std::vector<std::string_view> items_of(std::string_view array) {
  std::vector<std::string_view> items;
  any_member(array, [&](std::string_view, std::string_view item) {
    items.push_back(item);
    return false;
  });
  return items;
}

std::vector<ChangedMember> changed_members(std::string_view before, std::string_view after) {
  std::map<std::string_view, ChangedMember> members;
  const auto gather = [&](std::string_view object, std::string_view ChangedMember::* side) {
    any_member(object, [&](std::string_view key, std::string_view value) {
      members[key].*side = value;
      return false;
    });
  };
  gather(before, &ChangedMember::before);
  gather(after, &ChangedMember::after);
  std::vector<ChangedMember> changed;
  for (const auto& [key, member] : members) {
    if (member.before != member.after)
      changed.push_back({step_to_key(key), member.before, member.after});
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
