#include <algorithm>
#include <array>
#include <chrono>

#include "lib/import/read/cell.hpp"
#include "lib/text/time.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::array<std::string_view, 12> month_names{
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};

/// Reads one date from the left. A part that is not there is 0, which no date has.
class DateParts {
 public:
  DateParts(std::string_view text, std::string& scratch)
      : text_{text}, rest_{text}, scratch_{scratch} {}

  Meaning read(DateOrder order) {
    if (!is_digit(rest_[0])) return read_month_first();
    if (is_digit(rest_[1]) && is_digit(rest_[2])) return read_year_first();
    const unsigned first = number(1, 2);
    const char mark = any_of("./- ");
    if (mark == 0 || rest_.empty()) return other();
    if (!is_digit(rest_[0])) {
      const unsigned named = month();
      return accept(mark) ? date(shape::day_month_date, last_year(), named, first) : other();
    }
    const unsigned second = number(1, 2);
    if (mark == ' ' || !accept(mark)) return other();
    const unsigned year = last_year();
    return mark == '.' ? date(shape::dotted_date, year, second, first)
                       : ordered_date(order, year, first, second);
  }

 private:
  [[nodiscard]] Meaning other() const { return {other_, text_}; }

  Meaning read_month_first() {
    const unsigned named = month();
    if (named == 0 || !accept(' ')) return other();
    const unsigned day = number(1, 2);
    accept(',');
    return accept(' ') ? date(shape::month_day_date, last_year(), named, day) : other();
  }

  Meaning read_year_first() {
    const unsigned year = number(4, 4);
    const char mark = any_of("-/.");
    const unsigned month = number(1, 2);
    if (mark == 0 || !accept(mark)) return other();
    const unsigned day = number(1, 2);
    if (mark == '-' && !at_midnight_or_end()) return instant();
    // Versions are numbered like 2026.03.01 too.
    const Shapes spelling = mark == '-'   ? shape::iso_date
                            : mark == '/' ? shape::year_first_date
                                          : shape::year_first_date | shape::respelled;
    return date(spelling, year, month, day);
  }

  Meaning ordered_date(DateOrder order, unsigned year, unsigned first, unsigned second) {
    const bool day_first = first > 12 || (second <= 12 && order != DateOrder::month_first);
    Meaning meaning = day_first ? date(shape::ordered_date, year, second, first)
                                : date(shape::ordered_date, year, first, second);
    if (meaning.shapes == other_ || first == second) return meaning;
    if (first <= 12 && second <= 12)
      return order == DateOrder::unknown ? Meaning{shape::date_in_doubt, text_} : meaning;
    if (order == (day_first ? DateOrder::month_first : DateOrder::day_first))
      meaning = {shape::against_order, text_};
    meaning.shapes |= day_first ? shape::shows_day_first : shape::shows_month_first;
    return meaning;
  }

  // Programs that have no type for dates write them with a midnight.
  [[nodiscard]] bool at_midnight_or_end() const {
    return rest_.empty() || ((rest_.starts_with(" 0") || rest_.starts_with("T0")) &&
                             rest_.find(':') != std::string_view::npos &&
                             rest_.find_first_not_of("0:.", 1) == std::string_view::npos);
  }

  Meaning date(Shapes spelling, unsigned year, unsigned month, unsigned day) {
    namespace chrono = std::chrono;
    const chrono::year_month_day parts{chrono::year{static_cast<int>(year)}, chrono::month{month},
                                       chrono::day{day}};
    if (year == 0 || !parts.ok() || !at_midnight_or_end()) return other();
    if (!rest_.empty()) spelling |= shape::respelled;
    if (spelling == shape::iso_date && text_.size() == 10) return {spelling, text_};
    scratch_.clear();
    append_date(scratch_, chrono::sys_days{parts}.time_since_epoch().count() * millis_per_day);
    return {spelling, scratch_};
  }

  Meaning instant() {
    const auto millis = parse_instant(text_);
    const std::size_t zone = rest_.find_first_not_of("0123456789:.", 1);
    if (!millis || zone == std::string_view::npos) return other();
    const std::string_view clock = rest_.substr(0, zone);
    const std::string_view finer = clock.substr(std::min(clock.size(), std::size_t{13}));
    if (finer.find_first_not_of('0') != std::string_view::npos) return other();
    scratch_.clear();
    append_instant(scratch_, *millis);
    return {shape::instant | (finer.empty() ? 0 : Shapes{shape::respelled}), scratch_};
  }

  unsigned number(std::size_t fewest, std::size_t most) {
    unsigned value = 0;
    std::size_t count = 0;
    for (; count < most && count < rest_.size() && is_digit(rest_[count]); ++count)
      value = value * 10 + static_cast<unsigned>(rest_[count] - '0');
    rest_.remove_prefix(count);
    return count < fewest ? 0 : value;
  }

  unsigned last_year() {
    if (rest_.size() == 2 && is_digit(rest_[0])) other_ |= shape::short_year;
    return number(4, 4);
  }

  unsigned month() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" -/."));
    rest_.remove_prefix(word.size());
    if (rest_.starts_with(". ")) rest_.remove_prefix(1);
    return month_named(word);
  }

  bool accept(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  char any_of(std::string_view marks) {
    const auto* found = std::ranges::find_if(marks, [&](char mark) { return accept(mark); });
    return found == marks.end() ? '\0' : *found;
  }

  std::string_view text_;
  std::string_view rest_;
  std::string& scratch_;
  Shapes other_ = shape::text;
};

}  // namespace

unsigned month_named(std::string_view word) {
  for (unsigned month = 1; month <= month_names.size(); ++month) {
    const std::string_view name = month_names.at(month - 1);
    const bool whole_or_short =
        word.size() == name.size() || word.size() == 3 || (month == 9 && word.size() == 4);
    if (whole_or_short && std::ranges::equal(word, name.substr(0, word.size()),
                                             [](char c, char own) { return (c | 0x20) == own; })) {
      return month;
    }
  }
  return 0;
}

Meaning meaning_as_date(std::string_view text, DateOrder order, std::string& scratch) {
  // From 1.1.26 to a time with nanoseconds and an offset.
  if (text.size() < 6 || text.size() > 40 || !(is_digit(text.back()) || is_digit(text[0])))
    return {shape::text, text};
  return DateParts{text, scratch}.read(order);
}

}  // namespace omnigraph::importing
