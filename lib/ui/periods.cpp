#include "lib/ui/periods.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "lib/text/time.hpp"

namespace omnigraph::ui {
namespace {

constexpr std::int64_t most_periods = 120;
// So that a short history is not drawn as a few huge bars.
constexpr std::int64_t fewest_periods = 12;

struct TimeUnit {
  std::string_view name;
  std::int64_t millis;  ///< 0 for a unit of months.
  std::int64_t months;
  std::size_t label_length;

  /// The number of the period that holds a time.
  [[nodiscard]] std::int64_t number_at(std::int64_t time) const {
    if (months == 0) return (time - first_monday) / millis;
    const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{day_of(time)}}};
    return (int{date.year()} * 12 + static_cast<int>(unsigned{date.month()}) - 1) / months;
  }

  [[nodiscard]] std::int64_t start_of(std::int64_t number) const {
    if (months == 0) return first_monday + number * millis;
    const auto month = std::chrono::year{0} / 1 + std::chrono::months{number * months};
    return std::chrono::sys_days{month / 1}.time_since_epoch().count() * millis_per_day;
  }

  /// 0001-01-01, so that weeks start on a Monday and no time is divided below zero.
  static constexpr std::int64_t first_monday = -719'162 * millis_per_day;
};

constexpr std::array<TimeUnit, 12> time_units{{{"second", 1000, 0, 19},
                                               {"10 seconds", 10'000, 0, 19},
                                               {"minute", 60'000, 0, 16},
                                               {"10 minutes", 600'000, 0, 16},
                                               {"hour", 3'600'000, 0, 16},
                                               {"6 hours", 21'600'000, 0, 16},
                                               {"day", millis_per_day, 0, 10},
                                               {"week", 7 * millis_per_day, 0, 10},
                                               {"month", 0, 1, 7},
                                               {"quarter", 0, 3, 7},
                                               {"year", 0, 12, 4},
                                               {"century", 0, 1200, 4}}};

}  // namespace

Periods Periods::covering(std::int64_t first, std::int64_t last) {
  const TimeUnit& unit =
      *std::find_if(time_units.begin(), time_units.end() - 1, [&](const TimeUnit& one) {
        return one.number_at(last) - one.number_at(first) < most_periods;
      });
  Periods periods{unit.name, {}, unit.label_length};
  const std::int64_t end = unit.number_at(last) + 1;
  for (std::int64_t number = std::min(unit.number_at(first), end - fewest_periods); number <= end;
       ++number)
    periods.bounds.push_back(unit.start_of(number));
  return periods;
}

std::size_t Periods::index_of(std::int64_t millis) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(bounds, millis) - bounds.begin() - 1);
}

std::string Periods::label(std::int64_t millis) const {
  std::string text = instant_text(millis);
  std::ranges::replace(text, 'T', ' ');
  return text.substr(0, label_length);
}

}  // namespace omnigraph::ui
