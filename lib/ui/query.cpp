#include "lib/ui/query.hpp"

#include <fmt/format.h>

#include <utility>

#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::ui {

Query::Query(std::initializer_list<std::pair<std::string, std::string>> values) {
  for (const auto& [name, value] : values) set(name, value);
}

void Query::set(const std::string& name, std::string value) {
  if (value.empty())
    values_.erase(name);
  else
    values_[name] = std::move(value);
}

Query Query::with(const std::string& name, std::string value) const {
  Query changed = *this;
  changed.set(name, std::move(value));
  return changed;
}

std::optional<std::string> Query::find(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::nullopt : std::optional{found->second};
}

std::optional<std::string> Query::find_trimmed(const std::string& name) const {
  std::string value{trimmed((*this)[name])};
  return value.empty() ? std::nullopt : std::optional{std::move(value)};
}

std::uint64_t Query::count(const std::string& name) const {
  if (const auto number = parse_count(find(name).value_or("0"))) return *number;
  throw Error{ErrorKind::bad_request, fmt::format("'{}' must be a whole number", name),
              "take it out of the address"};
}

std::string Query::url(std::string_view page) const {
  std::string text{page.empty() ? "./" : page};
  char separator = '?';
  for (const auto& [name, value] : values_) {
    text += fmt::format("{}{}={}", std::exchange(separator, '&'), percent_encoded(name),
                        percent_encoded(value));
  }
  return text;
}

}  // namespace omnigraph::ui
