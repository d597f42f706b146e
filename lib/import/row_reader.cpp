#include "lib/import/row_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/ids.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::ptrdiff_t most_key_shift = 16;

// `row` as if the cell of `column` went on through the next `count`. The result views `text`.
Row with_cells_joined(const Row& row, std::uint32_t column, std::uint32_t count, char separator,
                      std::string& text) {
  Row whole;
  std::vector<std::string> parts(count + 1);
  for (Cell cell : row.cells) {
    if (cell.column >= column && cell.column <= column + count) {
      parts[cell.column - column] = cell.text;
      continue;
    }
    if (cell.column > column) cell.column -= count;
    whole.cells.push_back(cell);
  }
  text = joined(parts, {&separator, 1});
  whole.cells.push_back({.column = column, .text = text});
  return whole;
}

Token token_of(const Cell& cell) {
  if (cell.form == Cell::Form::number) return {Token::Form::number, cell.text};
  return {cell.form == Cell::Form::boolean ? Token::Form::boolean : Token::Form::string, cell.text};
}

// For Json, lists and vectors, which a CSV cell holds as JSON text.
Precision append_nested(std::string& out, const Cell& cell, std::string_view owner,
                        const Property& property) {
  if (property.type.scalar != Scalar::json || cell.form == Cell::Form::text)
    return append_canonical(out, cell.text, owner, property);
  if (cell.form != Cell::Form::structure)
    return append_scalar(out, token_of(cell), owner, property);
  out += cell.text;
  return cell.rounded ? Precision::rounded : Precision::exact;
}

}  // namespace

Precision append_cell(std::string& out, const Cell& cell, std::string_view owner,
                      const Property& property, char separator, Spelling spelling) {
  const ValueType& type = property.type;
  if (type.scalar == Scalar::json || type.is_array())
    return append_nested(out, cell, owner, property);
  if (cell.form == Cell::Form::structure) throw wrong_value(owner, property, excerpt(cell.text));
  if (type.scalar == Scalar::string && type.words.empty()) {
    append_json_string(out, cell.text);
    return Precision::exact;
  }
  if (type.scalar == Scalar::string || type.scalar == Scalar::blob)
    return append_scalar(out, {Token::Form::string, cell.text}, owner, property);

  std::string scratch;
  const auto [shapes, text] = meaning_of(cell, separator, spelling, scratch);
  if ((shapes & shape::nullish) != 0) return Precision::exact;
  if ((shapes & shape::unsettled) != 0)
    throw wrong_value(owner, property, fmt::format("'{}', against its column's spelling", text));
  if (type.scalar == Scalar::i64 && (shapes & shape::integer) != 0) {
    out += text;
  } else if (type.scalar == Scalar::date && (shapes & shape::date) != 0) {
    ((out += '"') += text) += '"';
  } else {
    // A declared type also takes what no guess would, such as the 20 digits of a U64.
    const Token::Form form = (shapes & shape::boolean) != 0             ? Token::Form::boolean
                             : type.is_number() && is_json_number(text) ? Token::Form::number
                                                                        : Token::Form::string;
    return append_scalar(out, {form, text}, owner, property);
  }
  return Precision::exact;
}

RowReader::RowReader(const Table& table, const Part& part, const Catalog& catalog, const Type& type)
    : type_{type}, separator_{part.dump->separator()} {
  for (std::size_t at = 0; at < part.columns.size(); ++at) {
    const Column& column = table.columns[part.columns[at]];
    Binding binding{.role = column.role, .spelling = table.spelling_of(part, at)};
    if (column.role == Column::Role::from || column.role == Column::Role::to) {
      binding.slot = column.role == Column::Role::from ? from_slot : to_slot;
      binding.end = &catalog.at(binding.slot == from_slot ? type.from_type : type.to_type);
    } else if (column.role == Column::Role::property) {
      binding.property =
          &type == table.stored ? column.stored : type.find_property(column.property);
      binding.any_text_fits = table.is_alterable() && !column.declared;
      if (binding.property == nullptr) binding.role = Column::Role::unused;
      if (binding.property != nullptr) binding.slot = binding.property->slot;
    }
    binding.identifies =
        binding.role == Column::Role::id ||
        (binding.role != Column::Role::unused && std::ranges::count(type.key, binding.slot) > 0);
    bindings_.push_back(binding);
  }
  for (const Property& property : type.properties) {
    if (!property.type.nullable && std::ranges::count(table.kept, property.name) == 0)
      required_.push_back(&property);
  }
}

void RowReader::begin() {
  id.clear();
  rounded.clear();
  values_.clear();
  extents_.clear();
}

// An end is spelled as its node's key may be, so that 142.0 finds the node 142.
void RowReader::append_end(const Cell& cell, const Binding& binding) {
  const Type& node = *binding.end;
  std::string end = canonical_id(node, cell.text);
  const Property* key = node.key.size() == 1 ? node.property_at(node.key[0]) : nullptr;
  if (key != nullptr && key->type.scalar != Scalar::string) {
    try {
      std::string value;
      append_cell(value, cell, node.name, *key, separator_, binding.spelling);
      Fields fields;
      fields.set(key->slot, value);
      if (!value.empty()) derive_id(end, node, fields);
    } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): then it is an id as it stands.
    }
  }
  append_json_string(values_, end);
}

void RowReader::take(const Cell& cell, const Binding& binding) {
  const std::size_t begin = values_.size();
  if (binding.role == Column::Role::unused) return;
  if (binding.role == Column::Role::id) {
    id = cell.text;
    return;
  }
  if ((binding.identifies || binding.end != nullptr) && trimmed(cell.text).empty()) return;
  if (binding.end != nullptr) {
    append_end(cell, binding);
  } else {
    const Property& property = *binding.property;
    try {
      if (append_cell(values_, cell, type_.name, property, separator_, binding.spelling) ==
          Precision::rounded) {
        rounded.push_back(&property);
      }
    } catch (const BadInput&) {
      if (!binding.any_text_fits || property.type.scalar != Scalar::json) throw;
      values_.resize(begin);
      append_json_string(values_, cell.text);
    }
  }
  extents_.push_back({binding.slot, begin, values_.size() - begin});
}

std::optional<BadRow> RowReader::finish_id() {
  fields_.clear();
  for (const Extent& extent : extents_)
    fields_.set(extent.slot, {values_.data() + extent.begin, extent.size});
  for (const Slot slot : type_.key) {
    if (!fields_[slot].empty()) continue;
    const Property* property = type_.property_at(slot);
    if (property == nullptr) return BadRow{"missing end", "an end of the edge is empty"};
    return BadRow{"empty key", fmt::format("the key '{}' is empty", property->name)};
  }
  if (!type_.key.empty()) derive_id(id, type_, fields_);
  if (id.size() <= max_id_bytes) return std::nullopt;
  return BadRow{"key too long",
                fmt::format("the key has {} bytes, and the limit is {}", id.size(), max_id_bytes)};
}

std::optional<BadRow> RowReader::read(const Row& row) {
  constexpr std::string_view misfit = "value of the wrong type";
  begin();
  try {
    for (const Cell& cell : row.cells) take(cell, bindings_[cell.column]);
  } catch (const BadInput& fault) {
    return BadRow{misfit, fault.what()};
  }
  if (auto bad = finish_id()) return bad;
  if (type_.kind == Kind::edge && (fields_[from_slot].empty() || fields_[to_slot].empty()))
    return BadRow{"missing end", "an end of the edge is empty"};
  for (const Property* property : required_) {
    if (fields_[property->slot].empty())
      return BadRow{misfit, wrong_value(type_.name, *property, "no value").what()};
  }
  image.clear();
  fields_.pack(image);
  return std::nullopt;
}

bool RowReader::identify(const Row& row, std::ptrdiff_t shift) {
  begin();
  try {
    for (const Cell& cell : row.cells) {
      // Nothing before the first cell can have moved it.
      const std::ptrdiff_t column = cell.column == 0 ? 0 : cell.column - shift;
      if ((column <= 0 && cell.column > 0) || column >= std::ssize(bindings_)) continue;
      const Binding& binding = bindings_[static_cast<std::size_t>(column)];
      if (binding.identifies) take(cell, binding);
    }
  } catch (const BadInput&) {
    return false;
  }
  return !finish_id() && !id.empty();
}

std::vector<std::string> RowReader::possible_ids(const Row& row) {
  std::vector<std::string> ids;
  const std::ptrdiff_t surplus = std::clamp(row.surplus, -most_key_shift, most_key_shift);
  for (auto shift = std::min<std::ptrdiff_t>(surplus, 0);
       shift <= std::max<std::ptrdiff_t>(surplus, 0); ++shift) {
    if (identify(row, shift)) ids.push_back(id);
  }
  std::string text;
  for (std::uint32_t column = 0; surplus > 0 && column < bindings_.size(); ++column) {
    const auto count = static_cast<std::uint32_t>(surplus);
    if (bindings_[column].identifies &&
        identify(with_cells_joined(row, column, count, separator_, text))) {
      ids.push_back(id);
    }
  }
  return ids;
}

}  // namespace omnigraph::importing
