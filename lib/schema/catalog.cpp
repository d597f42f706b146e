#include <fmt/format.h>

#include <algorithm>

#include "lib/schema/parser.hpp"
#include "lib/text/suggestions.hpp"
#include "omnigraph/schema.hpp"
#include "store/base/bytes.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph {
namespace {

Error mismatch() {
  return damaged_store("a schema does not match its types");
}

void append_history(std::string& out, const NameHistory& history) {
  append_varint(out, history.dropped ? 1 : 0);
  append_varint(out, history.names.size());
  for (const std::string& name : history.names) append_sized(out, name);
}

void read_history(ByteReader& in, NameHistory& history) {
  history.dropped = in.varint() != 0;
  for (auto left = in.varint(); left > 0; --left) history.names.emplace_back(in.sized());
}

bool spells(std::string_view typed, const std::string& name) {
  return name == typed || (typed.starts_with('"') && spelled_string(name) == typed);
}

bool answers_to(const NameHistory& slot, std::string_view typed) {
  return std::ranges::any_of(slot.names,
                             [&](const std::string& name) { return spells(typed, name); });
}

void add_indexes(Type& type) {
  if (type.kind == Kind::edge) type.indexes = {{from_slot}, {to_slot}};
  std::set<std::vector<Slot>> unique;
  for (const Constraint& constraint : type.constraints) {
    if (constraint.rule != Constraint::Rule::unique) continue;
    auto slots = vector_of(constraint.names, std::bind_front(&Type::slot_of, &type));
    std::ranges::sort(slots);
    unique.insert(std::move(slots));
  }
  for (const std::vector<Slot>& slots : unique) {
    const bool an_end = type.kind == Kind::edge && slots.size() == 1 && slots[0] <= to_slot;
    type.unique_indexes.push_back(an_end ? slots[0] : type.indexes.size());
    if (!an_end) type.indexes.push_back(slots);
  }
}

}  // namespace

bool NameHistory::had(std::string_view name) const {
  return std::ranges::find(names, name) != names.end();
}

Catalog::Catalog(std::string source, std::vector<Lineage> lineages)
    : source_{std::move(source)},
      lineages_{std::move(lineages)},
      declarations_{parse_schema(source_, "the stored schema", Rules::structure)},
      by_number_(lineages_.size()) {
  for (Type& type : declarations_) by_name_.try_emplace({type.kind, type.name}, &type);
  for (const Kind kind : {Kind::node, Kind::edge}) {
    for (std::uint32_t number = 0; number < lineages_.size(); ++number) {
      const Lineage& lineage = lineages_[number];
      if (lineage.dropped || lineage.kind != kind) continue;
      const auto found = by_name_.find({kind, lineage.names.back()});
      if (found == by_name_.end()) throw mismatch();
      bind(*found->second, TypeNumber{number});
    }
  }
  const auto unbound = [](const Type& type) {
    return type.kind != Kind::interface && type.id.empty();
  };
  if (std::ranges::any_of(declarations_, unbound)) throw mismatch();
}

void Catalog::bind(Type& type, TypeNumber number) {
  const Lineage& lineage = lineages_[static_cast<std::size_t>(number)];
  type.number = number;
  type.id = lineage.id;
  type.slot_count = lineage.slots.size();
  type.key = lineage.key;
  type.retypings = lineage.retypings;
  for (Slot slot = 0; slot < lineage.slots.size(); ++slot) {
    const NameHistory& history = lineage.slots[slot];
    if (history.dropped) type.dropped_slots.push_back(slot);
    if (history.dropped || history.names.empty()) continue;
    const Property* property = type.find_property(history.names.back());
    if (property == nullptr) throw mismatch();
    type.properties[static_cast<std::size_t>(property - type.properties.data())].slot = slot;
  }
  const std::size_t ends = type.kind == Kind::edge ? 2 : 0;
  if (type.slot_count != ends + type.properties.size() + type.dropped_slots.size())
    throw mismatch();
  if (type.kind == Kind::edge) {
    type.from_type = by_name_.at({Kind::node, type.from_name})->number;
    type.to_type = by_name_.at({Kind::node, type.to_name})->number;
  }
  add_indexes(type);
  by_number_[static_cast<std::size_t>(number)] = &type;
  change_order_.push_back(&type);
}

std::vector<const Type*> Catalog::export_order() const {
  std::vector<const Type*> types = change_order_;
  std::ranges::sort(types, {}, [](const Type* type) {
    return std::pair{type->kind == Kind::node, std::string_view{type->name}};
  });
  return types;
}

const Type* Catalog::find(TypeNumber number) const {
  const auto index = static_cast<std::size_t>(number);
  return index < by_number_.size() ? by_number_[index] : nullptr;
}

const Type& Catalog::at(TypeNumber number) const {
  const Type* type = find(number);
  if (type == nullptr) throw mismatch();
  return *type;
}

const Type* Catalog::find(const Type& other) const {
  const Type* type = find(other.number);
  return type != nullptr && type->id == other.id ? type : nullptr;
}

const Type* Catalog::find(Kind kind, std::string_view name) const {
  const auto found = by_name_.find({kind, name});
  return found == by_name_.end() ? nullptr : found->second;
}

const Type* Catalog::find(std::string_view name) const {
  const Type* node = find(Kind::node, name);
  return node != nullptr ? node : find(Kind::edge, name);
}

std::vector<std::string> Catalog::names() const {
  return vector_of(change_order_, &Type::name);
}

std::vector<std::pair<const Type*, Slot>> Catalog::edges_at(const Type& type) const {
  std::vector<std::pair<const Type*, Slot>> ends;
  for (const Type* edge : change_order_) {
    if (edge->kind != Kind::edge) continue;
    if (edge->from_type == type.number) ends.emplace_back(edge, from_slot);
    if (edge->to_type == type.number) ends.emplace_back(edge, to_slot);
  }
  return ends;
}

std::vector<TypeNumber> Catalog::ever_named(std::string_view name) const {
  std::vector<TypeNumber> numbers;
  for (std::uint32_t number = 0; number < lineages_.size(); ++number) {
    if (lineages_[number].had(name)) numbers.push_back(TypeNumber{number});
  }
  if (numbers.empty()) {
    throw Error{ErrorKind::bad_request,
                fmt::format("unknown type '{}'{}", name, did_you_mean(name, names())),
                "'omnigraph schema show' lists the types"};
  }
  return numbers;
}

std::set<PropertyRef> Catalog::find_properties(std::string_view name) const {
  const auto search = [&](std::optional<std::string_view> owner, std::string_view property) {
    std::set<PropertyRef> found;
    for (std::uint32_t number = 0; number < lineages_.size(); ++number) {
      if (owner && !lineages_[number].had(*owner)) continue;
      const auto& slots = lineages_[number].slots;
      for (Slot slot = 0; slot < slots.size(); ++slot) {
        if (answers_to(slots[slot], property)) found.insert({TypeNumber{number}, slot});
      }
    }
    return found;
  };
  const std::size_t dot = name.find('.');
  std::set<PropertyRef> found;
  if (dot != std::string_view::npos) found = search(name.substr(0, dot), name.substr(dot + 1));
  return found.empty() ? search(std::nullopt, name) : found;
}

std::set<PropertyRef> Catalog::properties_ever_named(std::string_view name) const {
  if (std::set<PropertyRef> found = find_properties(name); !found.empty()) return found;
  const std::size_t dot = name.find('.');
  if (dot != std::string_view::npos && !name.starts_with('"'))
    std::ignore = ever_named(name.substr(0, dot));
  std::vector<std::string> others;
  for (const Lineage& lineage : lineages_) {
    for (const NameHistory& slot : lineage.slots) {
      if (!slot.names.empty()) others.push_back(slot.names.back());
    }
  }
  throw Error{
      ErrorKind::bad_request,
      fmt::format("unknown property '{}'{}", name, did_you_mean(name.substr(dot + 1), others)),
      "'omnigraph schema show' lists the properties"};
}

std::vector<TypeNumber> Catalog::meant_by(std::string_view name) const {
  std::vector<TypeNumber> numbers = ever_named(name);
  if (find(name) == nullptr) return numbers;
  std::erase_if(numbers, [&](TypeNumber number) { return lineage(number).names.back() != name; });
  return numbers;
}

std::set<PropertyRef> Catalog::properties_meant_by(std::string_view name) const {
  const auto history = [&](const PropertyRef& ref) -> const NameHistory& {
    return lineage(ref.type).slots[ref.slot];
  };
  const auto kept_the_name = [&](const PropertyRef& ref) {
    const std::string& last = history(ref).names.back();
    return spells(name, last) || spells(name.substr(name.find('.') + 1), last);
  };
  std::set<PropertyRef> found = properties_ever_named(name);
  std::set<TypeNumber> taken;
  for (const PropertyRef& ref : found) {
    if (kept_the_name(ref) && !history(ref).dropped) taken.insert(ref.type);
  }
  std::erase_if(found, [&](const PropertyRef& ref) {
    return taken.contains(ref.type) && !kept_the_name(ref);
  });
  return found;
}

std::string encode_lineages(const std::vector<Lineage>& lineages) {
  std::string out;
  for (const Lineage& lineage : lineages) {
    append_varint(out, static_cast<std::uint64_t>(lineage.kind));
    append_sized(out, lineage.id);
    append_history(out, lineage);
    append_varint(out, lineage.slots.size());
    for (const NameHistory& slot : lineage.slots) append_history(out, slot);
    append_varint(out, lineage.key.size());
    for (const Slot slot : lineage.key) append_varint(out, slot);
  }
  return out;
}

std::string encode_retypings(const std::vector<Lineage>& lineages) {
  std::string out;
  for (std::size_t number = 0; number < lineages.size(); ++number) {
    for (const auto& [slot, successor, from, to] : lineages[number].retypings) {
      for (const std::size_t part : {number, slot, successor, static_cast<std::size_t>(from),
                                     static_cast<std::size_t>(to)}) {
        append_varint(out, part);
      }
    }
  }
  return out;
}

std::vector<Lineage> decode_lineages(std::string_view bytes, std::string_view retypings) {
  std::vector<Lineage> lineages;
  for (ByteReader in{bytes}; !in.empty();) {
    Lineage& lineage = lineages.emplace_back();
    lineage.kind = in.varint() == 0 ? Kind::node : Kind::edge;
    lineage.id = in.sized();
    read_history(in, lineage);
    if (lineage.names.empty()) throw mismatch();
    for (auto left = in.varint(); left > 0; --left) read_history(in, lineage.slots.emplace_back());
    for (auto left = in.varint(); left > 0; --left) lineage.key.push_back(in.varint());
  }
  for (ByteReader in{retypings}; !in.empty();) {
    const std::uint64_t number = in.varint();
    const Retyping step{in.varint(), in.varint(), static_cast<Scalar>(in.varint()),
                        static_cast<Scalar>(in.varint())};
    if (number >= lineages.size() || std::max(step.from, step.to) > Scalar::json ||
        std::max(step.slot, step.successor) >= lineages[number].slots.size()) {
      throw mismatch();
    }
    lineages[number].retypings.push_back(step);
  }
  return lineages;
}

}  // namespace omnigraph
