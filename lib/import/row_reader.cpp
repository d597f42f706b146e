#include "lib/import/row_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/spellings.hpp"
#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/ids.hpp"

namespace omnigraph::importing {
namespace {

using ColumnRole = PlannedColumn::Role;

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

Token token_of(Meaning meaning, const ValueType& type) {
  const auto [shapes, text] = meaning;
  if ((shapes & shape::boolean) != 0) return {Token::Form::boolean, text};
  // A declared type also takes what no guess would: PostgreSQL's t and f, or the digits of a U64.
  if (type.scalar == Scalar::boolean && (text == "t" || text == "f"))
    return {Token::Form::boolean, text == "t" ? "true" : "false"};
  return {type.is_number() && is_json_number(text) ? Token::Form::number : Token::Form::string,
          text};
}

}  // namespace

Precision append_cell(std::string& out, const Cell& cell, std::string_view owner,
                      const Property& property, Spelling spelling) {
  const ValueType& type = property.type;
  const bool is_text = type.scalar == Scalar::string && type.words.empty() && !type.list;
  if (cell.form == Cell::Form::text && cell.text.empty() && !is_text) return Precision::exact;
  if (type.scalar == Scalar::json || type.is_array())
    return append_nested(out, cell, owner, property);
  if (cell.form == Cell::Form::structure) throw wrong_value(owner, property, excerpt(cell.text));
  if (is_text) {
    append_json_string(out, cell.text);
    return Precision::exact;
  }
  if (type.scalar == Scalar::string || type.scalar == Scalar::blob)
    return append_scalar(out, {Token::Form::string, cell.text}, owner, property);

  std::string scratch;
  const Meaning meaning = meaning_of(cell, spelling, scratch);
  const auto [shapes, text] = meaning;
  if ((shapes & shape::nullish) != 0) return Precision::exact;
  if ((shapes & (shape::unsettled | shape::text)) != 0) {
    if (const std::string_view advice = spelling_advice(shapes, type); !advice.empty())
      throw wrong_value(owner, property, fmt::format("'{}': {}", text, advice));
  }
  if (type.scalar == Scalar::i64 && (shapes & shape::integer) != 0) {
    out += text;
  } else if (type.scalar == Scalar::date && (shapes & shape::date) != 0) {
    ((out += '"') += text) += '"';
  } else {
    return append_scalar(out, token_of(meaning, type), owner, property);
  }
  return Precision::exact;
}

std::optional<Slot> complete_key(const Type& type, Fields& fields) {
  const auto has_value = [&](Slot slot) {
    return !fields[slot].empty() && fields[slot] != R"("")";
  };
  for (const Slot slot : type.key) {
    if (!fields[slot].empty()) continue;
    const Property* property = type.property_at(slot);
    if (property == nullptr || property->type != ValueType{} ||
        std::ranges::none_of(type.key, has_value))
      return slot;
    fields.set(slot, R"("")");
  }
  return std::nullopt;
}

RowReader::RowReader(const PlannedTable& plan, std::size_t part, const Catalog& catalog,
                     const Type& target)
    : EntityLine{&target} {
  for (const std::size_t place : plan.table.parts[part].columns) {
    const PlannedColumn& column = plan.columns[place];
    Binding binding{.role = column.role, .spelling = column.spellings[part]};
    if (column.is_end()) {
      binding.slot = column.role == ColumnRole::from ? from_slot : to_slot;
      binding.end = &catalog.at(binding.slot == from_slot ? type->from_type : type->to_type);
    } else if (column.is_property()) {
      binding.property =
          type == plan.table.stored ? column.stored : type->find_property(column.property);
      binding.any_text_fits = plan.table.is_alterable() && !column.declared;
      if (binding.property == nullptr) binding.role = ColumnRole::unused;
      if (binding.property != nullptr) binding.slot = binding.property->slot;
    }
    binding.identifies =
        binding.role == ColumnRole::id ||
        (binding.role != ColumnRole::unused && std::ranges::count(type->key, binding.slot) > 0);
    bindings_.push_back(binding);
  }
  for (const Property& property : type->properties) {
    if (!property.type.nullable && std::ranges::count(plan.kept, property.name) == 0)
      required_.push_back(&property);
  }
}

// An end is spelled as its node's key may be, so that 142.0 finds the node 142.
void RowReader::append_end(const Cell& cell, const Binding& binding) {
  const Type& node = *binding.end;
  std::string end = canonical_id(node, cell.text);
  const Property* key = node.key.size() == 1 ? node.property_at(node.key[0]) : nullptr;
  if (key != nullptr && key->type.scalar != Scalar::string) {
    try {
      std::string value;
      append_cell(value, cell, node.name, *key, binding.spelling);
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
  if (binding.role == ColumnRole::unused) return;
  if (binding.role == ColumnRole::id) {
    id = cell.text;
    return;
  }
  if ((binding.identifies || binding.end != nullptr) && trimmed(cell.text).empty()) return;
  if (binding.end != nullptr) {
    append_end(cell, binding);
  } else {
    const Property& property = *binding.property;
    try {
      if (append_cell(values_, cell, type->name, property, binding.spelling) ==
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
  if (const auto slot = complete_key(*type, fields_)) {
    if (type->property_at(*slot) == nullptr)
      return BadRow{missing_end, "an end of the edge is empty"};
    return BadRow{empty_key, fmt::format("the key '{}' is empty", type->name_at(*slot))};
  }
  if (!type->key.empty()) derive_id(id, *type, fields_);
  if (id.size() <= max_id_bytes) return std::nullopt;
  return BadRow{"key too long",
                fmt::format("the key has {} bytes, and the limit is {}", id.size(), max_id_bytes)};
}

std::optional<BadRow> RowReader::take_cells(const Row& row, bool only_the_key) {
  id.clear();
  rounded.clear();
  values_.clear();
  extents_.clear();
  fields_.clear();
  std::optional<BadRow> bad;
  for (const Cell& cell : row.cells) {
    try {
      if (cell.column < bindings_.size() && (!only_the_key || bindings_[cell.column].identifies))
        take(cell, bindings_[cell.column]);
    } catch (const BadInput& fault) {
      if (!bad) bad = BadRow{misfit, fault.what()};
    }
  }
  for (const Extent& extent : extents_)
    fields_.set(extent.slot, {values_.data() + extent.begin, extent.size});
  const std::optional<BadRow> no_id = finish_id();
  return bad ? bad : no_id;
}

std::optional<BadRow> RowReader::read(const Row& row) {
  std::optional<BadRow> bad = take_cells(row, false);
  if (!row.fault.empty()) return BadRow{row.fault, row.detail};
  if (bad) return bad;
  if (type->kind == Kind::edge && (fields_[from_slot].empty() || fields_[to_slot].empty()))
    return BadRow{missing_end, "an end of the edge is empty"};
  for (const Property* property : required_) {
    if (fields_[property->slot].empty())
      return BadRow{misfit, wrong_value(type->name, *property, "no value").what()};
  }
  image.clear();
  fields_.pack(image);
  return std::nullopt;
}

}  // namespace omnigraph::importing
