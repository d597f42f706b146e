#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "lib/import/kept_flags.hpp"
#include "lib/import/plan/keys.hpp"
#include "lib/import/plan/planning_steps.hpp"
#include "lib/text/escapes.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::uint64_t rows_for_a_label = 200;
constexpr std::size_t most_labels_tried = 16;

// Tells of a column that is text only because nothing says how to read it.
void explain_text(PlannedTable& draft, const PlannedColumn& column) {
  const auto remark = [&](std::string_view why, std::string_view type, std::string_view flag) {
    const std::string property = fmt::format("{}.{}:{}", draft.table.name, column.property, type);
    draft.remark(fmt::format(
        "the column '{0}' is text, since {1}; import it with {2}, or later run: omnigraph rewrite "
        "--out new.omni --column {3} {2}",
        column.name, why, flag, shell_word(property)));
  };
  const auto is_text_by = [&](Shapes doubt, Shapes kin) {
    return (column.shapes & doubt) != 0 && holds_only(column.shapes, doubt | kin);
  };
  if (is_text_by(shape::date_in_doubt | shape::against_order, shape::ordered_date) &&
      (column.shapes & shape::orders) != shape::orders)
    remark("nothing settles the order of day and month", "Date", "--date-order dmy|mdy");
  if (is_text_by(shape::number_in_doubt, shape::number | shape::grouped))
    remark("a mark before three digits may be a fraction or thousands", "F64",
           "--decimal-mark point|comma");
}

// A column of words that is named like a name, or else the first that tells most rows apart.
std::optional<std::string> guess_label(const PlannedTable& draft) {
  static const RE2 exact{"(?i)(?:.*\\.)?(?:(?:full|display)[ _]?)?(?:name|title|label)"};
  static const RE2 near{"(?i).*(?:name|title|label|headline|subject)"};
  std::vector<std::pair<int, std::size_t>> ranked;
  for (std::size_t at = 0; at < draft.columns.size(); ++at) {
    const PlannedColumn& column = draft.columns[at];
    if (!column.is_property() || (column.shapes & shape::text) == 0 ||
        (column.shapes & shape::structure) != 0 || column.filled * 2 < draft.table.sound_rows()) {
      continue;
    }
    const int rank = RE2::FullMatch(column.name, exact)  ? 0
                     : RE2::FullMatch(column.name, near) ? 1
                                                         : 2;
    const bool is_plain =
        !column.is_key && (column.shapes & (shape::too_long_for_a_key | shape::number)) == 0;
    if (rank < 2 || is_plain) ranked.emplace_back(rank, at);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), most_labels_tried));
  const std::uint64_t rows = std::min(draft.table.sound_rows(), rows_for_a_label);
  for (const auto& [rank, at] : ranked) {
    if (rank > 0 && count_repeats(draft.table, {at}, rows) * 2 >= rows) continue;
    // A key needs no label, since the id shows it.
    return draft.columns[at].is_key ? std::nullopt : std::optional{draft.columns[at].property};
  }
  return std::nullopt;
}

}  // namespace

Property property_for(PlannedTable& draft, const PlannedColumn& column) {
  Property property{.name = column.property};
  Shapes shapes = column.shapes;
  if (draft.notes.contains(Setting::decimal_mark) && !column.is_key)
    shapes &= ~Shapes{shape::grouped};
  if (column.is_key) {
    // In JSON the key 1.0 is the number 1. In text it may be a version.
    if ((shapes & (shape::whole_decimal | shape::widths)) == shape::whole_decimal &&
        !draft.table.has_header())
      shapes = (shapes & ~Shapes{shape::whole_decimal}) | shape::integer;
    // Only text can be the empty part of a key.
    if ((shapes & shape::blank) != 0 || column.filled < draft.table.sound_rows())
      shapes |= shape::text;
  }
  property.type = column.declared.value_or(ValueType{scalar_for(shapes, column.is_key)});
  property.type.nullable = !column.is_key;
  if (!column.declared && !column.is_key) explain_text(draft, column);
  if (column.is_key && column.stored == nullptr && property.type != ValueType{} &&
      property.type != ValueType{Scalar::i64}) {
    throw Error{ErrorKind::usage,
                fmt::format("the key '{}' cannot be {}", column.name, property.type.text()),
                "an imported key is I64 or String"};
  }
  return property;
}

void declare_type(PlannedTable& draft) {
  Type type{.kind = draft.table.kind, .name = draft.table.name, .notes = {{"evolving"}}};
  Constraint key{Constraint::Rule::key};
  if (type.kind == Kind::edge) {
    type.from_name = end_in(draft.notes, Setting::src).type;
    type.to_name = end_in(draft.notes, Setting::dst).type;
    key.names = {"src", "dst"};
  } else if (!draft.notes.contains(Setting::label)) {
    if (auto label = guess_label(draft)) draft.notes[Setting::label] = {std::move(*label)};
  }
  for (const PlannedColumn& column : draft.columns) {
    if (!column.is_property()) continue;
    type.properties.push_back(property_for(draft, column));
    if (column.is_key) key.names.push_back(column.property);
  }
  // If the first line is a comment, the real header is read as a row and makes every column text.
  const auto is_text = [](const SurveyedColumn& column) {
    return (column.shapes & shape::text) != 0;
  };
  if (draft.table.has_header() && draft.columns.at(0).name.starts_with("# ") &&
      !draft.notes.contains(Setting::skip) && std::ranges::all_of(draft.columns, is_text)) {
    draft.remark(
        "the first row looks like a comment, and is taken for the header; --skip N leaves lines "
        "out");
  }
  if (draft.keyed) type.constraints.push_back(key);
  write_settings(type.notes, draft.notes);
  draft.declaration = std::move(type);
}

}  // namespace omnigraph::importing
