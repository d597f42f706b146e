#include "lib/text/time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

namespace chrono = std::chrono;

struct Unit {
  std::string_view suffix;
  const char* name;
  std::int64_t seconds;
};
constexpr std::array<Unit, 7> units{{{"y", "year", 365 * 86'400},
                                     {"mo", "month", 30 * 86'400},
                                     {"w", "week", 604'800},
                                     {"d", "day", 86'400},
                                     {"h", "hour", 3'600},
                                     {"m", "minute", 60},
                                     {"s", "second", 1}}};

class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_{text} {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] bool at_digit() const { return !done() && is_digit(rest_[0]); }

  bool accept(char letter, char other_case = 0) {
    if (done() || (rest_[0] != letter && (other_case == 0 || rest_[0] != other_case))) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void require(bool condition) { failed_ = failed_ || !condition; }
  int digits(int fewest, int most, int highest = 9999) {
    int value = 0;
    int count = 0;
    for (; count < most && at_digit(); ++count, rest_.remove_prefix(1)) {
      value = value * 10 + (rest_[0] - '0');
    }
    require(count >= fewest && value <= highest);
    return value;
  }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

std::int64_t read_day(TimeReader& in) {
  const chrono::year year{in.digits(4, 4)};
  const bool dashed = in.accept('-');
  const chrono::month month{static_cast<unsigned>(in.digits(dashed ? 1 : 2, 2))};
  in.require(in.accept('-') == dashed);
  const chrono::year_month_day date{
      year, month, chrono::day{static_cast<unsigned>(in.digits(dashed ? 1 : 2, 2))}};
  in.require(date.ok());
  return in.failed() ? 0 : chrono::sys_days{date}.time_since_epoch().count();
}

std::int64_t read_clock_millis(TimeReader& in) {
  std::int64_t minutes = in.digits(2, 2, 23);
  in.require(in.accept(':'));
  minutes = minutes * 60 + in.digits(2, 2, 59);
  if (!in.accept(':')) return minutes * 60'000;
  std::int64_t millis = (minutes * 60 + in.digits(2, 2, 59)) * 1000;
  if (in.accept('.')) {
    in.require(in.at_digit());
    for (std::int64_t worth = 100; in.at_digit(); worth /= 10) millis += worth * in.digits(1, 1);
  }
  return millis;
}

std::int64_t read_offset_minutes(TimeReader& in) {
  if (in.done()) return 0;
  in.accept(' ');
  if (in.accept('Z', 'z')) return 0;
  if (in.accept('U', 'u')) {
    in.require(in.accept('T', 't') && in.accept('C', 'c'));
    return 0;
  }
  const bool west = in.accept('-');
  in.require(west || in.accept('+'));
  std::int64_t minutes = std::int64_t{in.digits(2, 2, 23)} * 60;
  if (in.accept(':') || !in.done()) minutes += in.digits(2, 2, 59);
  return west ? -minutes : minutes;
}

void append_digits(std::string& out, char before, std::int64_t value, std::size_t width) {
  std::array<char, 5> text{before};
  for (std::size_t at = width; at > 0; --at, value /= 10) {
    text.at(at) = static_cast<char>('0' + value % 10);
  }
  out += std::string_view{text.data(), width + 1}.substr(before == 0 ? 1 : 0);
}

std::optional<chrono::seconds> duration_of(std::string_view text) {
  const auto* unit =
      std::ranges::find_if(units, [&](const Unit& one) { return text.ends_with(one.suffix); });
  if (unit != units.end()) text.remove_suffix(unit->suffix.size());
  const auto count = parse_count(text);
  if (!count) return std::nullopt;
  // Longer than any history, and still far from overflowing as microseconds.
  constexpr std::uint64_t longest = 100'000'000'000;
  const auto seconds = static_cast<std::uint64_t>(unit == units.end() ? 1 : unit->seconds);
  return chrono::seconds{std::min(std::min(*count, longest) * seconds, longest)};
}

}  // namespace

std::int64_t now_micros() {
  return chrono::floor<chrono::microseconds>(chrono::system_clock::now())
      .time_since_epoch()
      .count();
}

bool in_calendar(std::int64_t millis) {
  return millis >= -62'167'219'200'000 && millis < 253'402'300'800'000;
}

std::int64_t day_of(std::int64_t millis) {
  return chrono::floor<chrono::days>(chrono::milliseconds{millis}).count();
}

std::optional<std::int64_t> parse_instant(std::string_view text) {
  TimeReader in{text};
  std::int64_t millis = read_day(in) * millis_per_day;
  if (in.accept('T', 't') || in.accept(' ')) {
    millis += read_clock_millis(in);
    millis -= read_offset_minutes(in) * 60'000;
  }
  if (in.failed() || !in.done() || !in_calendar(millis)) return std::nullopt;
  return millis;
}

void append_date(std::string& out, std::int64_t millis) {
  const chrono::year_month_day date{chrono::sys_days{chrono::days{day_of(millis)}}};
  append_digits(out, 0, static_cast<int>(date.year()), 4);
  append_digits(out, '-', static_cast<unsigned>(date.month()), 2);
  append_digits(out, '-', static_cast<unsigned>(date.day()), 2);
}

void append_instant(std::string& out, std::int64_t millis) {
  append_date(out, millis);
  const std::int64_t clock = millis - day_of(millis) * millis_per_day;
  append_digits(out, 'T', clock / 3'600'000, 2);
  append_digits(out, ':', clock / 60'000 % 60, 2);
  append_digits(out, ':', clock / 1000 % 60, 2);
  if (clock % 1000 != 0) append_digits(out, '.', clock % 1000, 3);
  out += 'Z';
}

std::string date_text(std::int64_t millis) {
  return instant_text(millis).erase(10);
}

std::string instant_text(std::int64_t millis) {
  std::string text;
  append_instant(text, millis);
  return text;
}

chrono::seconds parse_duration(std::string_view text) {
  if (const auto duration = duration_of(text)) return *duration;
  throw Error{ErrorKind::bad_request, fmt::format("invalid duration '{}'", text),
              "give a whole number with s, m, h, d, w, mo or y, such as 30d"};
}

std::int64_t parse_moment(std::string_view text) {
  if (const auto millis = parse_instant(text)) return *millis * 1000;
  // A bare number could be a year as well as an age.
  if (const auto age = duration_of(text); age && !parse_count(text)) {
    return now_micros() - chrono::microseconds{*age}.count();
  }
  throw Error{ErrorKind::bad_request, fmt::format("invalid time '{}'", text),
              "give a date or time such as 2026-03-01T08:00:00Z, or an age such as 1d"};
}

std::string readable_duration(chrono::seconds span) {
  const Unit& unit = *std::find_if(units.begin(), units.end() - 1,
                                   [&](const Unit& u) { return span.count() >= 2 * u.seconds; });
  return counted(static_cast<std::uint64_t>(std::max<std::int64_t>(span.count() / unit.seconds, 0)),
                 unit.name);
}

std::string readable_age(std::int64_t micros) {
  return readable_duration(chrono::seconds{now_micros() / 1'000'000 - micros / 1'000'000}) + " ago";
}

std::string readable_time(std::int64_t micros) {
  std::string text = instant_text(micros / 1'000'000 * 1000);
  text[10] = ' ';
  return text.replace(text.size() - 1, 1, " UTC");
}

}  // namespace omnigraph
