#include "lib/http/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/text/json.hpp"
#include "lib/text/words.hpp"

namespace omnigraph {

Parameters Parameters::from_query(std::string_view query) {
  Parameters parameters;
  while (!query.empty()) {
    std::string pair{query.substr(0, query.find('&'))};
    query.remove_prefix(std::min(query.size(), pair.size() + 1));
    if (pair.empty()) continue;
    std::ranges::replace(pair, '+', ' ');
    const std::size_t equals = pair.find('=');
    parameters.values_[percent_decoded(pair.substr(0, equals))].push_back(
        equals == std::string::npos ? "" : percent_decoded(pair.substr(equals + 1)));
  }
  return parameters;
}

Parameters Parameters::from_body(const std::string& body) {
  const Json object = parse_strictly(body.empty() ? "{}" : body);
  if (!object.is_object())
    throw Error{ErrorKind::bad_request, "the body must be a JSON object, with each key once"};
  Parameters parameters;
  parameters.noun_ = "body key";
  for (const auto& member : object.items()) {
    const Json& value = member.value();
    auto& values = parameters.values_[member.key()];
    const bool single = member.key() == "branch";
    if (single && value.is_string()) {
      values = {value.get<std::string>()};
    } else if (!single && value.is_array() &&
               std::ranges::all_of(value, [](const Json& item) { return item.is_string(); })) {
      values = value.get<std::vector<std::string>>();
    } else if (!value.is_null()) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("invalid body key '{}': the body takes a string for branch, and "
                              "lists of strings for kind, type and op",
                              excerpt(member.key()))};
    }
  }
  return parameters;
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

std::string Parameters::take_branch() {
  return std::string{trimmed(take("branch").value_or(std::string{main_branch}))};
}

Filter Parameters::take_filter() {
  Filter filter;
  for (const std::string& kind : take_all("kind")) filter.add_kind(kind);
  for (const std::string& type : take_all("type")) filter.types.insert(type);
  for (const std::string& op : take_all("op")) filter.add_op(op);
  return filter;
}

void Parameters::finish() const {
  if (values_.empty()) return;
  throw Error{ErrorKind::bad_request,
              fmt::format("unknown {} '{}'", noun_, excerpt(values_.begin()->first))};
}

}  // namespace omnigraph
