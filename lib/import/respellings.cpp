#include "lib/import/respellings.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/import/read/cell.hpp"
#include "lib/import/read/column_names.hpp"
#include "lib/text/decimal.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t longest_moment = 48;
constexpr std::size_t fewest_shortened_digits = 12;

bool is_ascii(std::string_view text) {
  return std::ranges::none_of(text, [](char byte) { return (byte & 0x80) != 0; });
}

std::string_view without_blanks(std::string_view text) {
  for (std::size_t before = 0; std::exchange(before, text.size()) != text.size();) {
    text = trimmed(text);
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  }
  return text;
}

std::string with_line_feeds(std::string_view text) {
  std::string plain{text};
  static const RE2 line_end{"\r\n?"};
  if (text.find('\r') != std::string_view::npos) RE2::GlobalReplace(&plain, line_end, "\n");
  return plain;
}

bool is_figure(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789.") == std::string_view::npos &&
         std::ranges::count(text, '.') < 2;
}

std::string_view without_leading_zeros(std::string_view text) {
  if (!is_figure(text)) return text;
  while (text.size() > 1 && text[0] == '0' && is_digit(text[1])) text.remove_prefix(1);
  return text;
}

// For 4.00638E+12, also with a decimal comma.
std::optional<std::string> exponent_form(std::string_view text) {
  if (text.size() > longest_moment ||
      (text.find("E+") == std::string_view::npos && text.find("e+") == std::string_view::npos))
    return std::nullopt;
  std::string number{text};
  std::ranges::replace(number, ',', '.');
  return is_json_number(number) ? std::optional{number} : std::nullopt;
}

// Whether a spreadsheet, which keeps six digits or more, shows `figure` as `exponent`.
bool is_shown_as(std::string_view figure, std::string_view exponent) {
  const Decimal shown = decimal_of(exponent);
  const auto digits = std::max<std::int64_t>(std::ssize(shown.digits), 6);
  const double unit = std::pow(10.0, static_cast<double>(shown.point - digits));
  return is_figure(figure) && std::abs(double_of(figure) - double_of(exponent)) <= unit * 0.500001;
}

// The day as YY-MM-DD, the time of day and the zone. Absent unless it has a date or a time.
std::optional<std::string> moment_of(std::string_view text, DateOrder order) {
  if (text.size() > longest_moment || std::ranges::count_if(text, is_digit) < 3)
    return std::nullopt;
  static const RE2 clock{
      R"((?i)(?:(.*?),?[ T])?(\d\d?):(\d\d)(?::(\d\d)(?:\.(\d*?)0*)?)? ?([ap]m)? ?(z|utc|[-+][\d:]+)?)"};
  std::string day{text};
  std::string minute, second, fraction, half, zone;  // NOLINT(readability-isolate-declaration)
  int hour = 0;
  if (text.find(':') != std::string_view::npos &&
      !RE2::FullMatch(text, clock, &day, &hour, &minute, &second, &fraction, &half, &zone)) {
    return std::nullopt;
  }
  if (!half.empty()) hour = hour % 12 + (lowered(half) == "pm" ? 12 : 0);
  std::string scratch;
  Meaning date = meaning_of({.text = day}, {}, scratch);
  if ((date.shapes & shape::short_year) != 0)
    date = meaning_of({.text = day.insert(day.size() - 2, "20")}, {}, scratch);
  if ((date.shapes & shape::date_in_doubt) != 0)
    date = meaning_of({.text = day}, {.order = order}, scratch);
  if (!day.empty() && (date.shapes & shape::date) == 0) return std::nullopt;
  std::erase(zone, ':');
  if (zone.size() == 3 && is_digit(zone[1])) zone += "00";
  if (!zone.empty() && zone.find_first_of("123456789") == std::string::npos) zone = "Z";
  return fmt::format("{} {}:{:0>2}:{:0>2}.{}{}", date.text.substr(day.empty() ? 0 : 2), hour,
                     minute, second, fraction, zone);
}

bool is_same_moment(std::string_view one, std::string_view other) {
  // A short year may be of any century, but two that are written out must agree.
  static const RE2 year{R"((?:^|[^\d.:+]|\d\.\d\d?\.)(\d{4})(?:\D|$))"};
  const auto agree_in = [&](DateOrder order) {
    const auto moment = moment_of(one, order);
    return moment && moment == moment_of(other, order);
  };
  if (!agree_in(DateOrder::day_first) && !agree_in(DateOrder::month_first)) return false;
  int first = 0;
  int second = 0;
  return !RE2::PartialMatch(one, year, &first) || !RE2::PartialMatch(other, year, &second) ||
         first == second;
}

}  // namespace

std::optional<Respelling> respelling_of(std::string_view stored, std::string_view written,
                                        Case letters) {
  stored = without_blanks(stored);
  written = without_blanks(written);
  if (stored == written) return Respelling{"blanks at the ends"};
  if (without_leading_zeros(stored) == without_leading_zeros(written))
    return Respelling{"leading zeros", written.size() < stored.size()};
  if (const auto exponent = exponent_form(written); exponent && is_shown_as(stored, *exponent)) {
    return Respelling{"a spreadsheet's exponent",
                      compare_numbers(stored, *exponent) != 0 || stored.starts_with('0')};
  }
  if (const auto exponent = exponent_form(stored); exponent && is_shown_as(written, *exponent))
    return Respelling{"a spreadsheet's exponent"};
  if (is_same_moment(stored, written)) return Respelling{"the spelling of a date or time"};
  const std::string old = with_line_feeds(stored);
  const std::string now = with_line_feeds(written);
  if (old == now) return Respelling{"line ends"};
  if (!(is_ascii(old) && is_ascii(now)) && composed(old) == composed(now))
    return Respelling{"Unicode form"};
  if (letters == Case::is_spelling && case_folded(old) == case_folded(now))
    return Respelling{"case"};
  return std::nullopt;
}

std::string unspelled(std::string_view text) {
  text = without_leading_zeros(without_blanks(text));
  if (const auto exponent = exponent_form(text)) return fmt::format("{:.5e}", double_of(*exponent));
  if (is_figure(text))
    return text.size() < fewest_shortened_digits ? std::string{text}
                                                 : fmt::format("{:.5e}", double_of(text));
  if (auto moment = moment_of(text, DateOrder::day_first)) {
    // Day and month may have changed places.
    if (!moment->starts_with(' ') && moment->substr(3, 2) > moment->substr(6, 2))
      std::swap_ranges(moment->begin() + 3, moment->begin() + 5, moment->begin() + 6);
    return *moment;
  }
  return is_ascii(text) ? lowered(with_line_feeds(text)) : case_folded(with_line_feeds(text));
}

}  // namespace omnigraph::importing
