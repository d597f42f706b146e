#include "lib/import/backfill/name_times.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <optional>

#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"

namespace omnigraph::importing {
namespace {

/// The named groups of one match. `a` and `b` are a day and a month in either order.
using NamedParts = std::map<std::string, std::string>;

// Finds the first such date in a text.
RE2 name_pattern(const char* date) {
  const std::string expanded = fmt::format(
      fmt::runtime(date), fmt::arg("y", R"((?P<y>(?:19|2\d)\d\d))"), fmt::arg("_", "[-_. /]"),
      fmt::arg("m", R"((?P<m>0?[1-9]|1[0-2]))"), fmt::arg("d", R"((?P<d>0?[1-9]|[12]\d|3[01]))"),
      fmt::arg("name",
               "(?P<m>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
               "sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"),
      fmt::arg(
          "time",
          R"((?:[-_. /t]?(?P<h>[01]\d|2[0-3])(?:[-_.:h]?(?P<min>[0-5]\d))"
          R"((?:[-_.:m]?(?P<s>[0-5]\d)(?:\.?(?P<ms>\d\d\d)\d*)?)?(?P<zone>\+\d\d:?\d\d)?)?)?)"));
  return RE2{R"((?i)(?:^|\D))" + expanded + R"((?:\D|$))", RE2::Latin1};
}

std::optional<NamedParts> date_parts_in(const std::string& text) {
  // The more a form says, the earlier it is tried.
  static const std::array<RE2, 14> forms{
      name_pattern("{y}{_}{m}{_}{d}{time}"),
      name_pattern(R"({y}(?P<m>0[1-9]|1[0-2])(?P<d>0[1-9]|[12]\d|3[01]){time})"),
      name_pattern(R"((?P<unix>1\d{{9}})(?P<ms>\d\d\d)?)"),
      name_pattern(R"((?P<a>[0-3]?\d){_}(?P<b>[0-3]?\d){_}{y}{time})"),
      name_pattern(R"((?P<a>[0-3]\d)(?P<b>[0-3]\d){y}{time})"),
      name_pattern("{y}{_}?{name}{_}?{d}{time}"),
      name_pattern("{d}{_}?{name}{_}?{y}{time}"),
      name_pattern("{name}{_}?{d},?{_}{y}{time}"),
      name_pattern("{y}{_}?(?:q(?P<q>[1-4])|w(?P<w>[0-5]?\\d))"),
      name_pattern("{y}{_}?{name}"),
      name_pattern("{name}{_}?{y}"),
      name_pattern("{y}{_}?(?P<m>0[1-9]|1[0-2])"),
      name_pattern("(?:(?P<m>0[1-9]|1[0-2])|q(?P<q>[1-4])){_}{y}"),
      name_pattern("{y}")};
  for (const RE2& form : forms) {
    std::vector<re2::StringPiece> groups(static_cast<std::size_t>(form.NumberOfCapturingGroups()) +
                                         1);
    if (!form.Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(),
                    static_cast<int>(groups.size())))
      continue;
    NamedParts parts;
    for (const auto& [name, index] : form.NamedCapturingGroups()) {
      const re2::StringPiece group = groups[static_cast<std::size_t>(index)];
      if (!group.empty()) parts[name] = std::string{group};
    }
    return parts;
  }
  return std::nullopt;
}

int date_part(const NamedParts& parts, const char* name, int otherwise = 0) {
  const auto found = parts.find(name);
  if (found == parts.end()) return otherwise;
  return static_cast<int>(parse_count(found->second).value_or(month_named(found->second)));
}

std::optional<std::int64_t> millis_of(const NamedParts& parts, DateOrder order) {
  const auto part = [&](const char* name, int otherwise = 0) {
    return date_part(parts, name, otherwise);
  };
  if (parts.contains("unix")) return std::int64_t{part("unix")} * 1000 + part("ms");
  const bool day_first = order == DateOrder::day_first;
  const int month = part("m", part(day_first ? "b" : "a", part("q", 1) * 3 - 2));
  const int day = part("d", part(day_first ? "a" : "b", parts.contains("w") ? 4 : 1));
  std::string zone = parts.contains("zone") ? parts.at("zone") : "Z";
  if (zone.size() == 5) zone.insert(3, ":");
  const std::optional<std::int64_t> millis =
      parse_instant(fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}{}", part("y"), month, day,
                                part("h"), part("min"), part("s"), part("ms"), zone));
  if (!millis || !parts.contains("w")) return millis;
  // ISO's first week is the one with 4 January, and begins on a Monday.
  const std::chrono::weekday fourth{std::chrono::sys_days{std::chrono::days{day_of(*millis)}}};
  return *millis + (7 * (part("w") - 1) - (fourth - std::chrono::Monday).count()) * millis_per_day;
}

Error no_date_in(const std::string& path) {
  return {ErrorKind::bad_request, fmt::format("the name of '{}' has no date", path),
          "nothing was written; leave it out, or name it as in shops-2026-03-01.csv"};
}

}  // namespace

std::vector<std::int64_t> times_in_names(const std::vector<std::string>& paths, DateOrder order) {
  std::vector<NamedParts> dates;
  dates.reserve(paths.size());
  for (const std::string& path : paths) {
    std::optional<NamedParts> parts = date_parts_in(Path{path}.filename());
    if (!parts) parts = date_parts_in(path);
    if (!parts) throw no_date_in(path);
    if (order == DateOrder::unknown && date_part(*parts, "a") > 12) order = DateOrder::day_first;
    if (order == DateOrder::unknown && date_part(*parts, "b") > 12) order = DateOrder::month_first;
    dates.push_back(std::move(*parts));
  }
  std::vector<std::int64_t> times;
  times.reserve(paths.size());
  for (const NamedParts& parts : dates) {
    const std::string& path = paths[times.size()];
    if (order == DateOrder::unknown && date_part(parts, "a") != date_part(parts, "b")) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("the date in '{}' may begin with the day or with the month", path),
                  "nothing was written; say which with --date-order dmy or --date-order mdy"};
    }
    const std::optional<std::int64_t> millis = millis_of(parts, order);
    if (!millis) throw no_date_in(path);
    times.push_back(*millis * 1000);
  }
  return times;
}

}  // namespace omnigraph::importing
