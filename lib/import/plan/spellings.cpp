#include "lib/import/plan/spellings.hpp"

#include <fmt/format.h>

#include <utility>

#include "lib/import/kept_flags.hpp"
#include "lib/import/plan/planning_steps.hpp"

namespace omnigraph::importing {
namespace {

DateOrder order_shown(Shapes shapes) {
  if ((shapes & shape::orders) == shape::shows_day_first) return DateOrder::day_first;
  if ((shapes & shape::orders) == shape::shows_month_first) return DateOrder::month_first;
  return DateOrder::unknown;
}

DateOrder order_for(const SpellingClues& clues, const Settings& settings, const Settings& given) {
  const auto word = value_of(settings, Setting::date_order);
  const Shapes shown = (clues.own & shape::orders) != 0 ? clues.own : clues.typed_columns;
  // Once two date columns have differed in order, each goes by its own values alone.
  if (word == "mixed") return order_shown(clues.own);
  if (!word) return order_shown(clues.type != nullptr ? shown : clues.own);
  const DateOrder kept = word == "dmy" ? DateOrder::day_first : DateOrder::month_first;
  if (states(given, Setting::date_order) || (shown & shape::orders) == 0 ||
      order_shown(shown) == kept)
    return kept;
  // Some values speak against the note. A stored column stops, or one typing error would swap day
  // and month in all its other dates.
  return clues.type == nullptr ? order_shown(clues.own) : DateOrder::unknown;
}

char decimal_mark_for(const SpellingClues& clues, const Settings& settings, const Settings& given) {
  const Shapes own = clues.own & shape::marks;
  const Shapes shown = own != 0 || clues.type == nullptr ? own : clues.typed_columns & shape::marks;
  const bool has_point = (clues.own & shape::point_in_doubt) != 0;
  if (const auto word = value_of(settings, Setting::decimal_mark)) {
    const bool is_point = word == "point";
    const Shapes agreeing = is_point ? shape::shows_point : shape::shows_comma;
    // The user gave a flag for this file, so trust it unless no value agrees. A note is about an
    // earlier file, so doubt it if any value disagrees. Doubt a noted comma too where commas
    // separate the cells and only points are seen: that is probably our own export.
    const bool doubted = states(given, Setting::decimal_mark)
                             ? own != 0 && (own & agreeing) == 0
                             : (shown & ~agreeing) != 0 ||
                                   (!is_point && clues.separator == ',' && has_point && shown == 0);
    return doubted ? '\0' : is_point ? '.' : ',';
  }
  if (shown == shape::shows_point) return '.';
  if (clues.separator == ';') return shown == shape::shows_comma ? ',' : '\0';
  if (shown != 0 || clues.has_decimal_commas) return '\0';
  // Nothing tells, so a point is taken to begin a fraction, and a comma to group a whole number.
  if (clues.type == nullptr) return '.';
  if (clues.type->is_integer()) return !has_point && clues.separator == ',' ? '.' : '\0';
  return (clues.own & shape::comma_in_doubt) == 0 ? '.' : '\0';
}

// The shapes of `column` that may tell how other columns are spelled.
Shapes clues_in(const PlannedColumn& column, Shapes shapes) {
  const ValueType* type = column.known_type();
  if (!column.is_property()) return 0;
  if (type != nullptr && type->is_number()) return shapes & shape::marks;
  const bool has_dates =
      type != nullptr
          ? type->scalar == Scalar::date
          : !column.is_key && holds_only(shapes, shape::ordered_date | shape::date_in_doubt);
  return has_dates ? shapes & shape::orders : 0;
}

// The ambiguous shapes that the column's type cannot read until they are settled.
Shapes doubts_of(const PlannedColumn& column) {
  const ValueType* type = column.known_type();
  if (!column.is_property() || type == nullptr) return 0;
  return type->is_number()              ? Shapes{shape::number_in_doubt}
         : type->scalar == Scalar::date ? Shapes{shape::date_in_doubt}
                                        : 0;
}

// Keeps an order that the values show, where no flag or note has it yet.
void keep_date_order(PlannedTable& draft, Shapes shown, const ImportRequest& request) {
  if ((shown & shape::orders) == 0 || states(request.settings, Setting::date_order) ||
      value_of(draft.notes, Setting::date_order) == "mixed") {
    return;
  }
  const DateOrder order = order_shown(shown);
  draft.notes[Setting::date_order] = {order == DateOrder::unknown     ? "mixed"
                                      : order == DateOrder::day_first ? "dmy"
                                                                      : "mdy"};
}

void settle_part(PlannedTable& draft, std::size_t number, Shapes orders, const Settings& given) {
  const Part& part = draft.table.parts[number];
  SpellingClues clues{.separator = part.source->facts().separator, .typed_columns = orders};
  for (std::size_t at = 0; at < part.columns.size(); ++at) {
    const Shapes shapes = part.survey.columns[at].shapes;
    clues.typed_columns |= clues_in(draft.columns[part.columns[at]], shapes);
    if ((shapes & shape::shows_comma) != 0 && holds_only(shapes, shape::number))
      clues.has_decimal_commas = true;
  }
  for (std::size_t at = 0; at < part.columns.size(); ++at) {
    PlannedColumn& column = draft.columns[part.columns[at]];
    const Shapes doubts = part.survey.columns[at].shapes & doubts_of(column);
    clues.type = column.known_type();
    clues.own = part.survey.columns[at].shapes |
                (draft.table.columns[part.columns[at]].shapes & shape::orders);
    const Spelling spelling = spelling_for(clues, draft.table.settings, given);
    column.spellings[number] = spelling;
    column.shapes |= settled(clues.own, spelling);

    const SpellingClues alone{clues.type, clues.separator, doubts, 0, clues.has_decimal_commas};
    if (settled(doubts, spelling) != settled(doubts, spelling_for(alone, draft.notes, given)))
      draft.rows_stand_alone = false;
  }
}

}  // namespace

Spelling spelling_for(const SpellingClues& clues, const Settings& settings, const Settings& given) {
  return {decimal_mark_for(clues, settings, given),
          clues.separator == ';' || value_of(settings, Setting::decimal_mark) == "comma",
          order_for(clues, settings, given)};
}

std::string_view spelling_advice(Shapes shapes, const ValueType& type) {
  if (type.is_number() && (shapes & shape::number_in_doubt) != 0)
    return "it may be a fraction or thousands; say which with --decimal-mark point|comma";
  if (type.is_number() && (shapes & shape::shows_comma) != 0 && (shapes & shape::text) != 0)
    return "read a decimal comma with --decimal-mark comma";
  if (type.scalar != Scalar::date) return {};
  if ((shapes & (shape::date_in_doubt | shape::against_order)) != 0)
    return "it may be day or month first; say which with --date-order dmy|mdy";
  if ((shapes & shape::short_year) != 0)
    return "save the dates with years of four digits, since a short year may be in any century";
  return {};
}

void settle_spellings(PlannedTable& draft, const ImportRequest& request) {
  Shapes orders = 0;
  for (PlannedColumn& column : draft.columns) {
    orders |= clues_in(column, std::exchange(column.shapes, 0)) & shape::orders;
    column.spellings.resize(draft.table.parts.size());
  }
  keep_date_order(draft, orders, request);
  for (std::size_t number = 0; number < draft.table.parts.size(); ++number)
    settle_part(draft, number, orders, request.settings);

  const bool states_month_first = value_of(request.settings, Setting::date_order) == "mdy";
  for (PlannedColumn& column : draft.columns) {
    // The parts may differ in the width of their fractions.
    column.shapes = settled(column.shapes, {});
    const ValueType* type = column.known_type();
    if (const Shapes doubts = column.shapes & doubts_of(column)) {
      const std::string_view advice =
          type->is_number() && states(request.settings, Setting::decimal_mark)
              ? "the file speaks against this --decimal-mark, so give the other, or correct the "
                "file"
              : spelling_advice(doubts, *type);
      throw Error{ErrorKind::bad_request,
                  fmt::format("{} is ambiguous in the column '{}'",
                              sample_cells(draft, column, doubts).at(0), column.name),
                  fmt::format("nothing was written; {}", advice)};
    }
    const Scalar scalar = type != nullptr ? type->scalar : scalar_for(column.shapes, column.is_key);
    if (!column.is_property()) continue;
    if ((column.shapes & shape::inexact) != 0 && !column.declared &&
        (scalar == Scalar::f64 || scalar == Scalar::i64)) {
      draft.rows_stand_alone = false;
      if (has_numbers_that_merge(draft, column)) column.shapes |= shape::lossy;
    }
    if (states_month_first && scalar == Scalar::date && (column.shapes & shape::dotted_date) != 0) {
      draft.rows_stand_alone = false;
      draft.remark(fmt::format(
          "the dates with dots in the column '{}' are read day first, whatever --date-order says",
          column.name));
    }
  }
}

}  // namespace omnigraph::importing
