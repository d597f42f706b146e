#include "lib/import/read/workbook/number_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t most_padded_digits = 40;
// The days from each epoch to 1970-01-01.
constexpr std::int64_t days_from_1900 = 25'569;
constexpr std::int64_t days_from_1904 = 24'107;

// The first section of `code` in lower case, without its literal text, colours and conditions.
std::string symbols_in(std::string_view code) {
  std::string symbols;
  for (std::size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    const char c = code[at];
    if (c == '"' || c == '[') {
      const std::size_t end = std::min(code.find(c == '"' ? '"' : ']', at + 1), code.size());
      const std::string inner = lowered(code.substr(at + 1, end - at - 1));
      const bool is_elapsed = c == '[' && inner.find_first_not_of("hms") == std::string::npos;
      if (is_elapsed) symbols += 'h';
      if (c == '"') symbols += inner == "-" || inner == " " ? inner : "'";
      at = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      const char next = ++at < code.size() ? code[at] : '\0';
      if (c == '\\') symbols += next == '-' || next == ' ' ? next : '\'';
    } else {
      symbols += c;
    }
  }
  return lowered(symbols);
}

void append_clock(std::string& out, std::int64_t millis) {
  out += fmt::format("{:02}:{:02}:{:02}", millis / 3'600'000, millis / 60'000 % 60,
                     millis / 1000 % 60);
  if (millis % 1000 != 0) out += fmt::format(".{:03}", millis % 1000);
}

}  // namespace

NumberFormat::NumberFormat(std::string_view code) {
  const std::string symbols = symbols_in(code);
  const auto has = [&](const char* any) { return symbols.find_first_of(any) != std::string::npos; };
  has_time_ = has("hs");
  // Beside hours or seconds, an m is minutes.
  has_date_ = has("yd") || (has("m") && !has_time_);
  if (symbols.starts_with('0') && symbols.ends_with('0') && symbols.size() > 1 &&
      symbols.size() <= most_padded_digits &&
      symbols.find_first_not_of("0- ") == std::string::npos) {
    zeros_ = symbols;
  }
}

NumberFormat NumberFormat::built_in(std::uint64_t id) {
  const auto among = [&](std::uint64_t first, std::uint64_t last) {
    return id >= first && id <= last;
  };
  if (id == 22) return NumberFormat{"d h"};
  if (among(18, 21) || among(32, 35) || among(45, 47)) return NumberFormat{"h"};
  return among(14, 17) || among(27, 36) || among(50, 58) ? NumberFormat{"d"} : NumberFormat{};
}

bool NumberFormat::append(std::string& out, std::string_view number, bool counts_from_1904) const {
  const bool is_moment = has_date_ || has_time_;
  std::array<char, 32> buffer{};
  const bool is_plain =
      !number.empty() && number[0] != '0' && std::ranges::all_of(number, is_digit);
  if (is_moment || !is_plain) {
    double value = 0;
    const auto [end, failure] = std::from_chars(number.begin(), number.end(), value);
    if (failure != std::errc{} || end != number.end() || !std::isfinite(value)) return false;
    if (is_moment && append_moment(out, value, counts_from_1904)) return true;
    // A workbook has 17 digits, as 1.1000000000000001, where the shortest spelling was typed.
    const bool is_whole = std::abs(value) < 1e18 && value == std::floor(value);
    char* const first = buffer.data();
    char* const last = first + buffer.size();
    number = {first, is_whole ? std::to_chars(first, last, static_cast<std::int64_t>(value)).ptr
                              : std::to_chars(first, last, value).ptr};
  }
  if (!zeros_.empty() && std::ranges::all_of(number, is_digit)) {
    append_padded(out, number);
  } else {
    out += number;
  }
  return true;
}

bool NumberFormat::append_moment(std::string& out, double days, bool counts_from_1904) const {
  if (days < 0 || days > 3e6) return false;
  const std::int64_t millis = std::llround(days * static_cast<double>(millis_per_day));
  const std::int64_t clock = millis % millis_per_day;
  if (!has_date_ || (has_time_ && millis < millis_per_day && !counts_from_1904)) {
    append_clock(out += '"', millis);
    out += '"';
    return true;
  }
  // The count from 1900 has a day 60, February 29, that the calendar does not.
  const std::int64_t day = millis / millis_per_day;
  const std::int64_t epoch =
      counts_from_1904 ? days_from_1904 : days_from_1900 - (day < 60 ? 1 : 0);
  const std::int64_t midnight = (day - epoch) * millis_per_day;
  if (!in_calendar(midnight)) return false;
  out += '"';
  if (day == 60 && !counts_from_1904) {
    out += "1900-02-29";
  } else {
    append_date(out, midnight);
  }
  if (has_time_ || clock != 0) append_clock(out += ' ', clock);
  out += '"';
  return true;
}

void NumberFormat::append_padded(std::string& out, std::string_view digits) const {
  std::string shown = zeros_;
  for (auto place = shown.rbegin(); place != shown.rend() && !digits.empty(); ++place) {
    if (*place != '0') continue;
    *place = digits.back();
    digits.remove_suffix(1);
  }
  (((out += '"') += digits) += shown) += '"';
}

}  // namespace omnigraph::importing
