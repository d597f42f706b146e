#include "cli/command.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::cli {

std::vector<const CommandEntry*> entries_under(const CommandEntry& group) {
  std::vector<const CommandEntry*> entries;
  for (const CommandEntry& entry : command_table()) {
    const std::size_t blank = entry.path.rfind(' ');
    const auto parent = blank == std::string_view::npos ? "" : entry.path.substr(0, blank);
    if (parent == group.path && !entry.path.empty()) entries.push_back(&entry);
  }
  return entries;
}

Destination::Destination(std::vector<std::string>& texts)
    : set{[&texts](const std::string& text) { texts.push_back(text); }}, takes_many{true} {}

Destination::Destination(std::set<std::string>& texts)
    : set{[&texts](const std::string& text) { texts.insert(text); }}, takes_many{true} {}

Destination::Destination(std::uint64_t& count)
    : set{[&count](const std::string& text) { count = std::stoull(text); }}, takes_count{true} {}

Destination::Destination(std::optional<std::uint64_t>& count)
    : set{[&count](const std::string& text) { count = std::stoull(text); }}, takes_count{true} {}

Destination::Destination(std::optional<std::chrono::seconds>& age)
    : set{[&age](const std::string& text) { age = parse_duration(text); }} {}

Option& Option::required() {
  is_required = true;
  return *this;
}

Option& Option::repeatable() {
  destination.takes_many = true;
  return *this;
}

Option& Option::excludes(std::string name) {
  excluded.push_back(std::move(name));
  return *this;
}

Option& Option::under(std::string text) {
  heading = std::move(text);
  return *this;
}

void Option::take(const std::string& text) const {
  const auto refusal = [&](std::string_view wanted, std::string_view suggestion) {
    return Error{ErrorKind::usage,
                 fmt::format("{} takes {}, not '{}'{}", names.back(), wanted, text, suggestion)};
  };
  if (destination.takes_count && !parse_count(text)) throw refusal("a whole number", "");
  if (const auto choices = split(value, '|'); is_choice && std::ranges::count(choices, text) == 0)
    throw refusal(value, did_you_mean(text, choices));
  destination.set(text);
}

Option& Command::option(std::string_view names, std::string value, std::string help,
                        Destination to) {
  options.push_back(
      {split(names, ','), std::move(value), std::move(help), std::move(to), heading_});
  return options.back();
}

Option& Command::choice(std::string_view names, std::string choices, std::string help,
                        Destination to) {
  option(names, std::move(choices), std::move(help), std::move(to)).is_choice = true;
  return options.back();
}

Option& Command::flag(std::string_view names, std::string help, bool& target) {
  return flag(names, std::move(help), [&target] { target = true; });
}

Option& Command::flag(std::string_view names, std::string help, std::function<void()> set) {
  return option(names, "", std::move(help), [set = std::move(set)](const std::string&) {
    if (set) set();
  });
}

AtExit Command::inner_section(std::string heading) {
  return AtExit{[this, outer = std::exchange(heading_, std::move(heading))] { heading_ = outer; }};
}

void Command::group(const std::string& heading, const std::function<void()>& declare) {
  const std::size_t first = options.size();
  declare();
  for (std::size_t i = first; i < options.size(); ++i) options[i].under(heading);
}

const Option* Command::find(std::string_view name) const {
  for (const Option& option : options) {
    if (std::ranges::count(option.names, name) > 0) return &option;
  }
  return nullptr;
}

bool Command::given(std::string_view name) const {
  const Option* option = find(name);
  return option != nullptr && option->is_given;
}

bool Command::any_given_under(std::string_view heading) const {
  return std::ranges::any_of(
      options, [&](const Option& option) { return option.is_given && option.heading == heading; });
}

CommandTree::CommandTree(const CommandEntry& entry, Context& context) : CommandEntry{entry} {
  if (declare != nullptr) declare(*this, context);
  const std::vector<const CommandEntry*> below = entries_under(entry);
  // A declaration may keep the address of its Command.
  children.reserve(below.size());
  for (const CommandEntry* child : below) children.emplace_back(*child, context);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) parts.emplace_back(take_until(text, separator));
  return parts;
}

}  // namespace omnigraph::cli
