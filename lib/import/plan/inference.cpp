#include "lib/import/plan/inference.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/settings.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

// The memo lists slots, each between commas.
std::string memo_of_untyped(const Type& type) {
  return "import/untyped/" + type.id;
}

std::string listed(Slot slot) {
  return fmt::format(",{},", slot);
}

// Whether it would be no text, if it were known how to read what `doubt` marks.
bool is_text_by_doubt(Shapes shapes, Shapes doubt, Shapes kin) {
  return (shapes & doubt) != 0 && (shapes & ~(shape::nullish | shape::signs | doubt | kin)) == 0;
}

void explain_text(const Table& table, const Column& column, Remarks& remarks) {
  const auto remark = [&](std::string_view why) {
    remarks.push_back(
        {fmt::format("{} {}", column.name, why),
         fmt::format("{}: the column '{}' is text, since {}", table.files(), column.name, why)});
  };
  if (is_text_by_doubt(column.shapes, shape::unsettled_date | shape::against_order,
                       shape::ordered_date))
    remark(
        "nothing settles the order of day and month; for dates, make it anew with --date-order "
        "dmy|mdy");
  if (is_text_by_doubt(column.shapes, shape::unsettled_number, shape::number))
    remark(table.settings.contains(Setting::decimal_mark)
               ? "a mark before three digits may be a fraction or thousands, and the file speaks "
                 "against --decimal-mark"
               : "a mark before three digits may be a fraction or thousands; for numbers, make it "
                 "anew with --decimal-mark");
}

// A header is seldom of its column's own type.
void question_header(const Table& table, const Type& type, Remarks& remarks) {
  if (!table.is_csv() || table.settings.contains(Setting::header)) return;
  std::size_t typed = 0;
  std::string scratch;
  for (const Property& property : type.properties) {
    if (property.type.scalar == Scalar::string) continue;
    const Meaning name =
        meaning_of({.text = property.name}, ';', {'.', DateOrder::day_first}, scratch);
    if ((name.shapes & shape::text) == 0) ++typed;
  }
  const auto texts = std::ranges::count(type.properties, Scalar::string,
                                        [](const Property& one) { return one.type.scalar; });
  // Below a comment, the true header makes text of every column.
  if (texts == std::ssize(type.properties) && !table.settings.contains(Setting::skip) &&
      table.columns.at(0).name.starts_with("# ")) {
    remarks.push_back(
        {"comment", fmt::format("{}: the first row looks like a comment, and is taken "
                                "for the header; --skip N leaves lines out",
                                table.files())});
  }
  if (typed == 0 || typed * 2 < type.properties.size() - static_cast<std::size_t>(texts)) return;
  remarks.push_back(
      {"header", fmt::format("{}: the first row looks like data, and is taken for the "
                             "header; if there is none, name the columns with --header",
                             table.files())});
}

}  // namespace

Property property_for(const Table& table, const Column& column, Remarks& remarks) {
  Property property{.name = column.property};
  if (column.declared) {
    property.type = *column.declared;
  } else {
    const bool mark_is_given = table.settings.contains(Setting::decimal_mark);
    Shapes shapes = column.shapes;
    // In JSON the key 1.0 is the number 1. In CSV it may be a version.
    if (column.is_key && !table.is_csv() && (shapes & shape::whole_decimal) != 0)
      shapes = (shapes & ~shape::whole_decimal) | shape::integer;
    property.type.scalar = scalar_for(shapes, {mark_is_given ? '.' : '\0'}, column.is_key);
    if (!column.is_key) explain_text(table, column, remarks);
  }
  property.type.nullable = !column.is_key;
  if (column.is_key && property.type != ValueType{} && property.type != ValueType{Scalar::i64}) {
    throw Error{ErrorKind::usage,
                fmt::format("the key '{}' cannot be {}", column.name, property.type.text()),
                "an imported key is I64 or String"};
  }
  return property;
}

Type new_type_for(const Table& table, const ImportRequest& request, Remarks& remarks) {
  Type type{.kind = table.kind, .name = table.name, .notes = {{"evolving"}}};
  Constraint key{Constraint::Rule::key};
  if (table.kind == Kind::edge) {
    type.from_name = TypedColumn::parse(value_of(table.settings, Setting::src).value_or("")).type;
    type.to_name = TypedColumn::parse(value_of(table.settings, Setting::dst).value_or("")).type;
    if (!request.no_key || std::ranges::any_of(table.columns, &Column::is_key))
      key.names = {"src", "dst"};
  }
  for (const Column& column : table.columns) {
    if (column.role != Column::Role::property) continue;
    type.properties.push_back(property_for(table, column, remarks));
    if (column.is_key) key.names.push_back(column.property);
  }
  if (!key.names.empty()) type.constraints.push_back(key);
  write_settings(type.notes, table.settings);
  question_header(table, type, remarks);
  return type;
}

bool has_value(State& state, const Type& type, const Property& property,
               bool (*test)(std::string_view)) {
  Fields fields;
  for (State::Scan scan{state, type}; scan.next();) {
    fields.split(scan.image());
    const std::string_view value = fields[property.slot];
    if (!value.empty() && (test == nullptr || test(value))) return true;
  }
  return false;
}

void remember_untyped(Writing& tx, const Table& table, const Type& type) {
  const std::string before = tx.recall(memo_of_untyped(type)).value_or("");
  std::string slots = before;
  for (const Column& column : table.columns) {
    if (column.role != Column::Role::property || column.is_key || !column.is_open()) continue;
    const std::string entry = listed(type.slot_of(column.property));
    const std::size_t at = slots.find(entry);
    if (column.shapes == 0 && at == std::string::npos) slots += entry;
    if (column.shapes != 0 && at != std::string::npos) slots.erase(at, entry.size());
  }
  if (slots != before) tx.remember(memo_of_untyped(type), slots);
}

void find_untyped(Reading& tx, State& state, Table& table) {
  if (table.stored == nullptr || !table.is_alterable()) return;
  const std::string slots = tx.recall(memo_of_untyped(*table.stored)).value_or("");
  for (Column& column : table.columns) {
    column.untyped = !slots.empty() && column.stored != nullptr && column.shapes != 0 &&
                     column.stored->type == ValueType{.nullable = true} &&
                     slots.find(listed(column.stored->slot)) != std::string::npos &&
                     !has_value(state, *table.stored, *column.stored);
  }
}

}  // namespace omnigraph::importing
