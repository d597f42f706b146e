#include "lib/import/plan/spellings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/settings.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

DateOrder order_shown(Shapes shapes) {
  if ((shapes & shape::orders) == shape::shows_day_first) return DateOrder::day_first;
  if ((shapes & shape::orders) == shape::shows_month_first) return DateOrder::month_first;
  return DateOrder::unknown;
}

char mark_shown(Shapes shapes) {
  if ((shapes & shape::marks) == shape::shows_point) return '.';
  return (shapes & shape::marks) == shape::shows_comma ? ',' : '\0';
}

bool reads_dates(const Column& column) {
  const ValueType* type = column.known_type();
  return column.role == Column::Role::property && type != nullptr && type->scalar == Scalar::date;
}

bool reads_numbers(const Column& column) {
  const ValueType* type = column.known_type();
  return column.role == Column::Role::property && type != nullptr && type->is_number();
}

// A column without values may yet take any type, whatever it has now.
bool may_become_dates(const Column& column) {
  return column.is_open() && !column.is_key &&
         (column.shapes &
          ~(shape::nullish | shape::orders | shape::ordered_date | shape::unsettled_date)) == 0;
}

class SpellingSettler {
 public:
  SpellingSettler(Table& table, const ImportRequest& request)
      : table_{table},
        order_is_given_{states(request.settings, Setting::date_order)},
        mark_is_given_{states(request.settings, Setting::decimal_mark)} {
    if (const auto order = value_of(table.settings, Setting::date_order))
      order_ = order == "dmy"   ? DateOrder::day_first
               : order == "mdy" ? DateOrder::month_first
                                : DateOrder::unknown;
    if (const auto mark = value_of(table.settings, Setting::decimal_mark))
      mark_ = mark == "comma" ? ',' : '.';
  }

  void run() {
    for (Part& part : table_.parts)
      std::ranges::fill(part.decimal_marks, mark_ == ',' ? either_decimal_mark : '\0');
    look_closer([&](const Part& part, std::size_t at) {
      const Column& column = column_of(part, at);
      return (mark_ == ',' && part.dump->separator() != ';') ||
             ((part.census.columns[at].shapes & shape::text) != 0 &&
              (reads_dates(column) || reads_numbers(column)));
    });
    for (Part& part : table_.parts) settle_marks(part);
    look_closer([&](const Part& part, std::size_t at) {
      return part.decimal_marks[at] != 0 &&
             (part.census.columns[at].shapes & shape::unsettled_number) != 0;
    });
    settle_orders();
    const bool has_points =
        mark_ == '.' || std::ranges::any_of(table_.columns, [](const Column& one) {
          return reads_numbers(one) && (one.shapes & (shape::decimal | shape::whole_decimal)) != 0;
        });
    for (const Column& column : table_.columns) {
      if (reads_dates(column))
        require_settled(column, shape::unsettled_date, "day or month first",
                        "say which with --date-order dmy|mdy");
      if (!reads_numbers(column)) continue;
      const bool may_be_fraction = !has_points && !column.known_type()->is_integer();
      require_settled(column, shape::unsettled_number | (may_be_fraction ? shape::lone_comma : 0U),
                      "a fraction or thousands",
                      mark_is_given_ ? "the file speaks against this --decimal-mark, so give the "
                                       "other, or correct the file"
                                     : "say which with --decimal-mark point|comma");
    }
  }

 private:
  [[nodiscard]] const Column& column_of(const Part& part, std::size_t at) const {
    return table_.columns[part.columns[at]];
  }

  // Surveys again, with every cell of the chosen columns read by the mark that they have now.
  template <class Choose>
  void look_closer(Choose choose) {
    for (Part& part : table_.parts) {
      std::vector<std::optional<Spelling>> thorough(part.columns.size());
      for (std::size_t at = 0; at < thorough.size(); ++at) {
        if (choose(part, at)) thorough[at] = Spelling{part.decimal_marks[at]};
      }
      if (std::ranges::none_of(thorough, [](const auto& one) { return one.has_value(); })) continue;
      const Census closer = take_census(*part.dump, thorough);
      for (std::size_t at = 0; at < thorough.size(); ++at) {
        if (thorough[at]) part.census.columns[at] = closer.columns[at];
      }
      sum_censuses(table_);
    }
  }

  // A new column goes by its own values. Those known to hold numbers may follow each other.
  void settle_marks(Part& part) const {
    Shapes in_file = 0;
    for (std::size_t at = 0; at < part.columns.size(); ++at) {
      const Shapes shapes = part.census.columns[at].shapes;
      if (reads_numbers(column_of(part, at))) in_file |= shapes;
    }
    for (std::size_t at = 0; at < part.columns.size(); ++at) {
      const Shapes own = part.census.columns[at].shapes;
      const bool follows = (own & shape::marks) == 0 && reads_numbers(column_of(part, at));
      const Shapes hinted = ((own & shape::hints_point) != 0 ? shape::shows_point : 0U) |
                            ((own & shape::hints_comma) != 0 ? shape::shows_comma : 0U);
      const Shapes shown = !follows ? own : hinted != 0 ? hinted : in_file;
      if (mark_ == 0) {
        part.decimal_marks[at] = mark_shown(shown);
      } else if (!contradicts(mark_is_given_ ? own | hinted : shown)) {
        part.decimal_marks[at] = mark_;
      }
      // Otherwise neither is trusted, since a wrong mark makes a value a thousand times off.
    }
  }

  // A flag is doubted only if no value agrees with it, and a note if any does not.
  [[nodiscard]] bool contradicts(Shapes shown) const {
    const Shapes own = mark_ == '.' ? shape::shows_point : shape::shows_comma;
    return (shown & shape::marks & ~own) != 0 && (!mark_is_given_ || (shown & own) == 0);
  }

  void settle_orders() {
    Shapes in_table = 0;
    for (const Column& column : table_.columns) {
      if (reads_dates(column) || may_become_dates(column)) in_table |= column.shapes;
    }
    // Columns that have once differed never settle each other.
    const bool mixed = value_of(table_.settings, Setting::date_order) == "mixed";
    const DateOrder common = mixed ? DateOrder::unknown : order_shown(in_table);
    const bool disputed = mixed || (!order_is_given_ && (in_table & shape::orders) != 0 &&
                                    (common != order_ || common == DateOrder::unknown));
    for (Column& column : table_.columns) {
      const DateOrder own = order_shown(column.shapes);
      if (!disputed) {
        column.order = order_;
      } else if (order_ == DateOrder::unknown) {
        column.order = (column.shapes & shape::orders) == 0 && reads_dates(column) ? common : own;
      } else if (own == order_ || column.is_open()) {
        column.order = own;
      }
      // Otherwise the values contradict the note, and one slip must not turn the rest around.
      if (column.order == DateOrder::unknown) continue;
      if ((column.shapes & shape::unsettled_date) != 0)
        column.shapes = (column.shapes & ~shape::unsettled_date) | shape::ordered_date;
      if ((column.shapes & shape::orders) != 0 && own != column.order)
        column.shapes |= shape::against_order;
    }
    if (!disputed) return;
    table_.settings[Setting::date_order] = {common == DateOrder::unknown     ? "mixed"
                                            : common == DateOrder::day_first ? "dmy"
                                                                             : "mdy"};
  }

  void require_settled(const Column& column, Shapes doubt, std::string_view readings,
                       std::string_view way_on) const {
    if ((column.shapes & doubt) == 0) return;
    const auto samples =
        sample_cells(table_, column, [&](Shapes own) { return (own & doubt) != 0; });
    throw Error{ErrorKind::bad_request,
                fmt::format("{} is ambiguous in the column '{}': it may be {}", samples.at(0),
                            column.name, readings),
                fmt::format("nothing was written; {}", way_on)};
  }

  Table& table_;
  bool order_is_given_;
  bool mark_is_given_;
  DateOrder order_ = DateOrder::unknown;
  char mark_ = 0;
};

}  // namespace

void settle_spellings(Table& table, const ImportRequest& request, Remarks& remarks) {
  SpellingSettler{table, request}.run();
  if (value_of(request.settings, Setting::date_order) != "mdy") return;
  for (const Column& column : table.columns) {
    const bool has_dates =
        reads_dates(column) ||
        (column.is_open() && scalar_for(column.shapes, {}, column.is_key) == Scalar::date);
    if (!has_dates || (column.shapes & shape::dotted_date) == 0) continue;
    remarks.push_back({"dotted " + column.name,
                       fmt::format("{}: the dates with dots in the column '{}' are read day first, "
                                   "whatever --date-order says",
                                   table.files(), column.name)});
  }
}

}  // namespace omnigraph::importing
