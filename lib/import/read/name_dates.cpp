#include "lib/import/read/name_dates.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <optional>

#include "lib/import/read/faults.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"

namespace omnigraph::importing {
namespace {

/// The named groups of one match, and the `head` and `tail` of the text around it. `a` and `b` are
/// a day and a month in either order.
using NamedParts = std::map<std::string, std::string>;

// The more a form says, the earlier it is tried, so that no number beside a date is taken for it.
constexpr std::string_view day_forms =
    R"((?:{year_lead}(?:{y}{_}{m}{_}{d}|{y}{mm}(?P<d>0[1-9]|[12]\d|3[01])|{y}{gap}{month}{gap}{d}))"
    R"(|{year_lead}(?P<unix>1\d{{9}})(?P<ms>\d\d\d)?)"
    R"(|{lead}(?:(?P<a>[0-3]?\d){_}(?P<b>[0-3]?\d){_}|(?P<a>[0-3]\d)(?P<b>[0-3]\d)){y})"
    R"(|{lead}(?:{d}{gap}{month}|{month}{gap}{d}){gap}{y})(?:{time})?)";
constexpr std::string_view period_forms =
    R"({year_lead}{y}(?:{_}{m}|{mm}|{gap}(?:{month}|q(?P<q>[1-4])|w(?P<w>[0-5]?\d))))"
    R"(|{lead}(?:{month}{gap}|{mm}{_}|q(?P<q>[1-4]){_}){y})";
constexpr std::string_view year_form = "{lead}{y}";
constexpr std::string_view yearless_forms =
    R"({lead}(?:{d}{gap}{month}|{month}{gap}{d})"
    R"(|\d\d[-_.:]\d\d[-_.:]\d\d|\d\d:\d\d|\d\d[01]\d[0-3]\d))";

// What looks like a time, and is passed over since it is not plainly one.
constexpr std::string_view loose_time = R"((?:[-_. t]| at |\d)\d\d?(?:[-_.:h]?\d\d){0,2})";
constexpr std::string_view plain_time =
    R"([-_. /t]?(?P<h>[01]\d|2[0-3])(?:[-_.:h]?(?P<min>[0-5]\d))"
    R"((?:[-_.:m]?(?P<s>[0-5]\d)(?:\.?(?P<ms>\d\d\d)\d*)?)?)?)";
constexpr std::string_view time_ending =
    R"((?:\.\d+)?(?:z| ?utc| ?(?P<half>[ap])m|(?P<zone>\+\d\d:?\d\d))?)";

// Finds the first date of one of `forms` that has `edge` at its sides. One that begins with its
// year may follow any letter.
RE2 date_pattern(std::string_view forms, std::string_view edge) {
  const std::string time = fmt::format("(?:{}|{}){}", plain_time, loose_time, time_ending);
  const std::string dates = fmt::format(
      fmt::runtime(forms), fmt::arg("lead", fmt::format("(?P<before>^|{})", edge)),
      fmt::arg("year_lead", R"((?P<before>^|\D))"), fmt::arg("_", "[-_. /]"),
      fmt::arg("gap", "[-_., /]{0,2}"), fmt::arg("y", R"((?P<y>(?:19|20)\d\d))"),
      fmt::arg("m", "(?P<m>1[0-2]|0?[1-9])"), fmt::arg("mm", "(?P<m>0[1-9]|1[0-2])"),
      fmt::arg("d", R"((?P<d>[12]\d|3[01]|0?[1-9]))"), fmt::arg("time", time),
      fmt::arg("month",
               "(?P<m>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
               "sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"));
  return RE2{
      fmt::format("(?i)(?:{})(?:{}{})?(?P<after>$|{})", dates, loose_time, time_ending, edge),
      RE2::Latin1};
}

// Empty if there is no match.
NamedParts parts_matching(const RE2& pattern, const std::string& text) {
  const int count = pattern.NumberOfCapturingGroups() + 1;
  std::vector<re2::StringPiece> groups(static_cast<std::size_t>(count));
  NamedParts parts;
  if (!pattern.Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), count)) return parts;
  parts["head"] = {text.data(), groups[0].begin()};
  parts["tail"] = {groups[0].end(), text.data() + text.size()};
  for (const auto& [index, name] : pattern.CapturingGroupNames()) {
    const re2::StringPiece group = groups[static_cast<std::size_t>(index)];
    if (!group.empty()) parts.emplace(name, group);
  }
  return parts;
}

// The user has said that there is a date, so it may touch a word, as in yob1880.
NamedParts date_parts_in(const std::string& text) {
  static const std::array<RE2, 3> patterns{date_pattern(day_forms, R"(\D)"),
                                           date_pattern(period_forms, R"(\D)"),
                                           date_pattern(year_form, R"(\D)")};
  for (const RE2& pattern : patterns) {
    if (NamedParts parts = parts_matching(pattern, text); !parts.empty()) return parts;
  }
  return {};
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
  const int hour = !parts.contains("half")            ? part("h")
                   : lowered(parts.at("half")) == "p" ? part("h") % 12 + 12
                                                      : part("h") % 12;
  std::string zone = parts.contains("zone") ? parts.at("zone") : "Z";
  if (zone.size() == 5) zone.insert(3, ":");
  const std::optional<std::int64_t> millis =
      parse_instant(fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}{}", part("y"), month, day,
                                hour, part("min"), part("s"), part("ms"), zone));
  if (!millis || !parts.contains("w")) return millis;
  // ISO's first week is the one with 4 January, and begins on a Monday.
  const std::chrono::weekday fourth{std::chrono::sys_days{std::chrono::days{day_of(*millis)}}};
  return *millis + (7 * (part("w") - 1) - (fourth - std::chrono::Monday).count()) * millis_per_day;
}

Error no_date_in(const std::string& path) {
  return unreadable(fmt::format("the name of '{}' has no date", path),
                    "leave it out, or name it as in shops-2026-03-01.csv");
}

}  // namespace

std::string undated(std::string stem) {
  if (std::ranges::none_of(stem, is_digit)) return stem;
  // Here a date must stand apart, or ipv4-03-2026 would lose its 4.
  constexpr std::string_view edge = "[^a-z0-9]";
  static const std::array<RE2, 5> patterns{
      RE2{R"( ?\(\d+\)$)"}, date_pattern(day_forms, edge), date_pattern(period_forms, edge),
      date_pattern(year_form, edge), date_pattern(yearless_forms, edge)};
  for (const RE2& pattern : patterns) {
    for (NamedParts parts = parts_matching(pattern, stem); !parts.empty();
         parts = parts_matching(pattern, stem)) {
      stem = parts["head"] + parts["before"] + " " + parts["after"] + parts["tail"];
    }
  }
  return stem;
}

std::vector<std::int64_t> times_in_names(const std::vector<std::string>& paths, DateOrder order) {
  std::vector<NamedParts> dates;
  dates.reserve(paths.size());
  for (const std::string& path : paths) {
    NamedParts parts = date_parts_in(Path{path}.filename());
    if (parts.empty()) parts = date_parts_in(path);
    if (parts.empty()) throw no_date_in(path);
    if (order == DateOrder::unknown && date_part(parts, "a") > 12) order = DateOrder::day_first;
    if (order == DateOrder::unknown && date_part(parts, "b") > 12) order = DateOrder::month_first;
    dates.push_back(std::move(parts));
  }
  std::vector<std::int64_t> times;
  times.reserve(paths.size());
  for (const NamedParts& parts : dates) {
    const std::string& path = paths[times.size()];
    if (order == DateOrder::unknown && date_part(parts, "a") != date_part(parts, "b")) {
      throw unreadable(
          fmt::format("the date in '{}' may begin with the day or with the month", path),
          "say which with --date-order dmy or --date-order mdy");
    }
    const std::optional<std::int64_t> millis = millis_of(parts, order);
    if (!millis) throw no_date_in(path);
    times.push_back(*millis * 1000);
  }
  return times;
}

}  // namespace omnigraph::importing
