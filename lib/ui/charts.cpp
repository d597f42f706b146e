#include "lib/ui/charts.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "lib/format/width.hpp"
#include "lib/text/time.hpp"
#include "lib/ui/periods.hpp"

namespace omnigraph::ui {
namespace {

constexpr int lane_height = 72;
constexpr int tallest_bar = 48;
constexpr int axis_height = 22;
constexpr int plot_top = 26;
constexpr int plot_height = 140;

struct ChartLane {
  std::string_view style;
  std::string_view label;
  std::uint64_t Counts::* count;
};

constexpr std::array<ChartLane, 3> chart_lanes{{{"insert", "+ Inserts", &Counts::inserts},
                                                {"update", "~ Updates", &Counts::updates},
                                                {"delete", "− Deletes", &Counts::deletes}}};

std::string percent(double share) {
  return fmt::format("{:.2f}%", share * 100);
}

template <class Number>
double share_of(Number part, Number whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

Html rule_at(int y) {
  return html(R"(<line class="rule" x1="0" x2="100%" y1="{0}" y2="{0}"/>)", y);
}

// `time_at` is asked for shares of the width. A narrow screen shows only the two ends.
Html time_axis(int y, const Periods& periods, const std::function<std::int64_t(double)>& time_at) {
  Html axis;
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    axis += html(R"(<text class="{}" x="{}" y="{}">{}</text>)",
                 share == 0   ? "start"
                 : share == 1 ? "end"
                              : "middle",
                 percent(share), y + axis_height - 5, periods.label(time_at(share)));
  }
  return axis;
}

struct PeriodSum {
  std::uint64_t commits = 0;
  Counts counts;
};

// Heights go by the square root, or a first import would flatten every later commit.
Html bars_of(const PeriodSum& sum, std::uint64_t peak, double x, double width) {
  Html bars;
  int floor = 0;
  for (const ChartLane& lane : chart_lanes) {
    floor += lane_height;
    const std::uint64_t count = sum.counts.*lane.count;
    if (count == 0) continue;
    const auto height = std::max(2L, std::lround(tallest_bar * std::sqrt(share_of(count, peak))));
    bars += html(R"(<rect class="{}" x="{}" width="{}" y="{}" height="{}" rx="1"/>)", lane.style,
                 percent(x + width * 0.12), percent(width * 0.76), floor - height, height);
  }
  return bars;
}

std::optional<double> number_in(const TimedValue& value) {
  double number = 0;
  const char* begin = value.number.data();
  if (std::from_chars(begin, begin + value.number.size(), number).ec != std::errc{})
    return std::nullopt;
  return number;
}

/// The values that fall on one place across, so that a long history makes no longer a path.
struct PlotColumn {
  long top = plot_height;
  long bottom = 0;
  std::optional<long> last;  ///< Absent if the line breaks off here.
};

std::string path_through(const std::map<long, PlotColumn>& columns) {
  std::string path;
  bool drawing = false;
  for (const auto& [x, column] : columns) {
    if (drawing) path += fmt::format("H{}", x);
    if (column.top <= column.bottom) {
      if (!drawing) path += fmt::format("M{} {}", x, column.top);
      path +=
          fmt::format("V{}V{}V{}", column.top, column.bottom, column.last.value_or(column.bottom));
    }
    drawing = column.last.has_value();
  }
  return path;
}

}  // namespace

Html activity_chart(const std::vector<TimedCounts>& commits,
                    const std::function<std::string(std::int64_t, std::int64_t)>& url) {
  const auto [first, last] = std::ranges::minmax(commits, {}, &TimedCounts::time);
  const Periods periods = Periods::covering(first.time, last.time);
  std::vector<PeriodSum> sums(periods.size());
  Counts total;
  Counts highest;
  for (const TimedCounts& commit : commits) {
    PeriodSum& sum = sums[periods.index_of(commit.time)];
    ++sum.commits;
    sum.counts += commit.counts;
    total += commit.counts;
    for (const ChartLane& lane : chart_lanes)
      highest.*lane.count = std::max(highest.*lane.count, sum.counts.*lane.count);
  }

  const std::uint64_t peak = std::max({highest.inserts, highest.updates, highest.deletes});
  Html marks;
  int floor = 0;
  const int height = lane_height * static_cast<int>(chart_lanes.size());
  const double width = 1 / static_cast<double>(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const auto& [commit_count, counts] = sums[i];
    if (commit_count == 0) continue;
    const double x = share_of(i, sums.size());
    marks +=
        html(R"(<a href="{}"><title>{}: {}, {}, {} in {}</title>)"
             R"(<rect class="period" x="{}" width="{}" height="{}"/>{}</a>)",
             url(periods.bounds[i], periods.bounds[i + 1] - 1), periods.label(periods.bounds[i]),
             grouped(counts.inserts, "insert"), grouped(counts.updates, "update"),
             grouped(counts.deletes, "delete"), grouped(commit_count, "commit"), percent(x),
             percent(width), height, bars_of(sums[i], peak, x, width));
  }
  for (const ChartLane& lane : chart_lanes) {
    marks += html(R"(<text y="{0}"><tspan class="{1}">{2}</tspan> {3}</text>)"
                  R"(<text class="end" x="100%" y="{0}">peak {4}</text>)",
                  floor + 18, lane.style, lane.label, grouped(total.*lane.count),
                  grouped(highest.*lane.count));
    marks += rule_at(floor += lane_height);
  }
  marks += time_axis(height, periods, [&](double share) {
    const auto index = static_cast<std::size_t>(share * static_cast<double>(sums.size()));
    return periods.bounds[std::min(index, sums.size() - 1)];
  });
  return html(R"(<figure class="card chart"><svg width="100%" height="{0}" role="group")"
              R"( aria-label="Changes per {1}">{2}</svg><figcaption>Changes per {1}, on a )"
              "square-root scale. Choose a bar to see its commits.</figcaption></figure>",
              height + axis_height, periods.unit, marks);
}

Html value_plot(std::string_view name, const std::vector<TimedValue>& values) {
  constexpr std::size_t most_dots = 200;
  std::vector<std::pair<double, std::string_view>> numbers;
  for (const TimedValue& value : values) {
    if (const auto number = number_in(value)) numbers.emplace_back(*number, value.number);
  }
  const auto [low, high] = std::ranges::minmax(numbers);
  const auto [first, last] = std::ranges::minmax(values, {}, &TimedValue::time);
  const std::int64_t start = first.time;
  const std::int64_t span = std::max<std::int64_t>(last.time - start, 1);
  const Periods periods = Periods::covering(start, last.time);
  // In halves, since the difference of two finite numbers may not be one.
  const double top = high.first / 2;
  const double range = top - low.first / 2;

  std::map<long, PlotColumn> columns;
  Html dots;
  for (const TimedValue& value : values) {
    const double x = share_of(value.time - start, span);
    PlotColumn& column = columns[std::lround(x * 1000)];
    column.last.reset();
    const auto number = number_in(value);
    if (!number) continue;
    const long y = std::lround(plot_height * (range > 0 ? (top - *number / 2) / range : 0.5));
    column = {std::min(column.top, y), std::max(column.bottom, y), y};
    if (values.size() > most_dots) continue;
    dots += html(R"(<circle cx="{}" cy="{}" r="3.5"><title>{}: {}</title></circle>)", percent(x),
                 plot_top + y, readable_time(value.time * 1000), value.number);
  }
  const int floor = plot_top + plot_height;
  return html(
      R"(<figure class="card chart plot"><svg width="100%" height="{0}" role="img")"
      R"( aria-label="{1} over time, between {2} and {3}">{4}{5})"
      R"(<text y="{6}">highest {3}</text><text y="{7}">lowest {2}</text>)"
      R"(<svg y="{8}" width="100%" height="{9}" viewBox="0 0 1000 {9}" preserveAspectRatio="none">)"
      R"(<path d="{10}"/></svg>{11}{12}</svg></figure>)",
      floor + 20 + axis_height, name, low.second, high.second, rule_at(plot_top), rule_at(floor),
      plot_top - 9, floor + 18, plot_top, plot_height, path_through(columns), dots,
      time_axis(floor + 20, periods, [&](double share) {
        return start + std::llround(share * static_cast<double>(span));
      }));
}

}  // namespace omnigraph::ui
