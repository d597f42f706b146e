#include "lib/server/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/escapes.hpp"
#include "lib/text/json.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {

std::vector<std::pair<std::string, std::string>> pairs_of_query(std::string_view query) {
  std::vector<std::pair<std::string, std::string>> pairs;
  while (!query.empty()) {
    std::string pair{take_until(query, '&')};
    if (pair.empty()) continue;
    std::ranges::replace(pair, '+', ' ');
    const std::size_t equals = pair.find('=');
    pairs.emplace_back(percent_decoded(pair.substr(0, equals)),
                       equals == std::string::npos ? "" : percent_decoded(pair.substr(equals + 1)));
  }
  return pairs;
}

void Parameters::add_query(std::string_view query) {
  for (auto& [name, value] : pairs_of_query(query)) values_[name].push_back(std::move(value));
}

void Parameters::add_body(const std::string& body) {
  const Json object = parse_strictly(body.empty() ? "{}" : body);
  if (!object.is_object())
    throw Error{ErrorKind::bad_request, "the body must be a JSON object, with each key once"};
  if (!object.empty()) noun_ = "body key";
  for (const auto& member : object.items()) {
    const std::string& name = member.key();
    const Json& value = member.value();
    auto& values = values_[name];
    const auto require = [&](bool fits, std::string_view shape) {
      if (fits) return;
      throw Error{ErrorKind::bad_request,
                  fmt::format("invalid body key '{}': expected {}", excerpt(name), shape)};
    };
    if (value.is_null()) continue;
    if (name == "since") {
      require(value.is_number_unsigned(), "a whole number");
      values.push_back(value.dump());
    } else if (name == "branch" || name == "at" || name == "where") {
      require(value.is_string(), "a string");
      values.push_back(value);
    } else {
      require(value.is_array() &&
                  std::ranges::all_of(value, [](const Json& item) { return item.is_string(); }),
              "a list of strings");
      for (const Json& item : value) values.push_back(item);
    }
  }
}

void Parameters::drop_if_empty(const std::string& name) {
  if (const auto found = values_.find(name); found != values_.end()) std::erase(found->second, "");
}

std::vector<std::string> Parameters::take_all(const std::string& name) {
  auto entry = values_.extract(name);
  return entry.empty() ? std::vector<std::string>{} : std::move(entry.mapped());
}

std::optional<std::string> Parameters::take(const std::string& name) {
  const std::vector<std::string> values = take_all(name);
  if (values.size() > 1)
    throw Error{ErrorKind::bad_request, fmt::format("{} '{}' is given twice", noun_, name)};
  return values.empty() ? std::nullopt : std::optional{values[0]};
}

std::optional<std::uint64_t> Parameters::take_count(const std::string& name) {
  const auto text = take(name);
  if (!text) return std::nullopt;
  if (const auto count = parse_count(*text)) return count;
  throw Error{ErrorKind::bad_request, fmt::format("{} '{}' must be a whole number", noun_, name)};
}

std::string Parameters::take_required(const std::string& name) {
  std::string value{trimmed(take(name).value_or(""))};
  if (value.empty())
    throw Error{ErrorKind::bad_request, fmt::format("{} '{}' is required", noun_, name)};
  return value;
}

std::set<std::string> Parameters::take_set(const std::string& name) {
  const std::vector<std::string> values = take_all(name);
  return {values.begin(), values.end()};
}

std::string Parameters::take_branch(const std::string& name) {
  return std::string{trimmed(take(name).value_or(std::string{main_branch}))};
}

Filter Parameters::take_scope_filter() {
  Filter filter{.types = take_set("type"),
                .ids = take_set("id"),
                .where = take("where"),
                .properties = take_set("property"),
                .ignored = take_set("ignore")};
  for (const std::string& kind : take_all("kind")) filter.add_kind(kind);
  for (const std::string& op : take_all("op")) filter.add_op(op);
  return filter;
}

Filter Parameters::take_filter() {
  Filter filter = take_scope_filter();
  const auto followed = take("schema_changes");
  if (!followed) return filter;
  if (followed != "evolving" && followed != "all") {
    throw Error{ErrorKind::bad_request,
                fmt::format("{} 'schema_changes' must be evolving or all", noun_)};
  }
  filter.schema_changes = followed == "all" ? SchemaChanges::all : SchemaChanges::evolving;
  return filter;
}

Paging Parameters::take_paging() {
  return {take_count("limit").value_or(default_page_size), true};
}

void Parameters::finish() const {
  if (values_.empty()) return;
  const std::string name = excerpt(values_.begin()->first);
  throw Error{ErrorKind::bad_request,
              fmt::format("unknown {} '{}'", noun_, name),
              "",
              {.remote_keys = {{"unknown_parameter", compact(name)}}}};
}

}  // namespace omnigraph
