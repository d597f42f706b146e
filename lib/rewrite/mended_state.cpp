#include "lib/rewrite/mended_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "lib/import/row_reader.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/ids.hpp"

namespace omnigraph::rewriting {
namespace {

// The types that reads have converted a slot's values to since an earlier age of their type.
std::vector<Scalar> conversions_since(const Type& earlier, const Type& type, Slot slot) {
  std::vector<Scalar> targets;
  for (std::size_t age = earlier.retypings.size(); age < type.retypings.size(); ++age) {
    const Retyping& step = type.retypings[age];
    if (step.slot == slot && step.successor == slot) targets.push_back(step.to);
  }
  return targets;
}

TypeMapping map_type(const Catalog& catalog, const Type& old, const Type& now,
                     const TypeChoices& choices) {
  TypeMapping mapping{&old, &now, &choices};
  std::map<const Property*, const Conversion*> conversions;
  for (const Conversion& one : choices.conversions) conversions[one.column.in(catalog, old)] = &one;
  mapping.changes_ids = !now.key.empty() && old.key_names() != now.key_names();
  for (const Property& property : now.properties) {
    const Property* from = old.find_property(property.name);
    const bool in_key = std::ranges::count(now.key, property.slot) > 0;
    mapping.columns.push_back({from, &property, conversions[from], in_key});
    mapping.changes_ids = mapping.changes_ids || (in_key && conversions[from] != nullptr);
  }
  for (const NamedColumn& column : choices.key_columns) {
    if (column.in(catalog, old) == nullptr) mapping.missing_key = column.name;
  }
  for (const std::string& id : choices.forgotten) mapping.forgotten.insert(canonical_id(now, id));
  mapping.matches_rows =
      now.key.empty() && choices.key != TypeChoices::Key::given && choices.has_free_ids;
  return mapping;
}

}  // namespace

bool TypeMapping::carries_over(const TypeMapping& earlier) const {
  if (old == earlier.old && now == earlier.now) return true;
  if (old->id != earlier.old->id || missing_key != earlier.missing_key) return false;
  std::map<Slot, const Column*> by_slot;
  for (const Column& column : earlier.columns) by_slot[column.to->slot] = &column;
  return std::ranges::all_of(columns, [&](const Column& column) {
    const Column* was = by_slot[column.to->slot];
    if (was == nullptr) return column.from->slot >= earlier.old->slot_count;
    if (was->from->slot != column.from->slot || was->conversion != column.conversion) return false;
    // The same value of another type may be read as another text, or give another id.
    if ((column.conversion != nullptr || (column.in_key && changes_ids)) &&
        (was->from->type != column.from->type || was->to->type != column.to->type)) {
      return false;
    }
    return conversions_since(*earlier.old, *old, column.from->slot) ==
           conversions_since(*earlier.now, *now, column.to->slot);
  });
}

SchemaMapping::SchemaMapping(std::shared_ptr<const Catalog> old, std::shared_ptr<const Catalog> now,
                             const Choices& choices)
    : old_{std::move(old)}, now_{std::move(now)} {
  for (const Type* type : now_->change_order()) {
    const Type& source = *old_->find(type->kind, type->name);
    TypeMapping& mapping = types_[type->number] =
        map_type(*old_, source, *type, choices.of(source));
    if (type->kind == Kind::edge && !type->key.empty()) {
      mapping.changes_ids =
          mapping.changes_ids || at(type->from_type).changes_ids || at(type->to_type).changes_ids;
    }
  }
}

const TypeMapping* SchemaMapping::find(TypeNumber number) const {
  const auto found = types_.find(number);
  return found == types_.end() ? nullptr : &found->second;
}

std::optional<std::string> MendedState::id_of(const TypeMapping& type, std::string_view old_id) {
  if (!type.changes_ids && !type.matches_rows) {
    std::string id{old_id};
    if (type.forgotten.contains(id) || !type.missing_key.empty()) return std::nullopt;
    return id;
  }
  try {
    auto entity = find(type, old_id, Part::key);
    return entity ? std::optional{std::move(entity->id)} : std::nullopt;
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

std::optional<MendedState::Entity> MendedState::find(const TypeMapping& type,
                                                     std::string_view old_id, Part part) {
  const MaybeImage stored = old_.find(*type.old, old_id);
  if (!stored) return std::nullopt;
  // A copy, since looking up an edge's ends takes other images from the same state.
  const std::string image{*stored};
  const Fields old{image};
  Fields fields;
  std::deque<std::string> made;
  const auto take = [&](const TypeMapping::Column& column) {
    std::string_view value = old[column.from->slot];
    if (column.conversion != nullptr && !value.empty()) {
      column.conversion->append(made.emplace_back(), value, column.from->type);
      if (made.back().empty() && !column.to->type.nullable && !column.in_key) {
        throw BadInput{
            fmt::format("{} is required, and {} is read as null", column.to->name, value)};
      }
      value = made.back();
    }
    fields.set(column.to->slot, value);
  };

  for (Slot end = from_slot; type.now->kind == Kind::edge && end <= to_slot; ++end) {
    const TypeMapping& node =
        schema_.at(end == from_slot ? type.now->from_type : type.now->to_type);
    const auto id = id_of(node, unquote(old[end]));
    if (!id) return std::nullopt;
    fields.set(end, made.emplace_back(json_string(*id)));
  }
  for (const TypeMapping::Column& column : type.columns) {
    if (column.in_key) take(column);
  }
  Entity entity{std::string{old_id}, {}};
  if (type.changes_ids) {
    if (const auto slot = importing::complete_key(*type.now, fields))
      throw BadInput{fmt::format("the key '{}' is empty", type.now->name_at(*slot))};
    derive_id(entity.id, *type.now, fields);
    if (entity.id.empty() || entity.id.size() > max_id_bytes) {
      throw BadInput{fmt::format("its key has {} bytes, and an id has from 1 to {}",
                                 entity.id.size(), max_id_bytes)};
    }
  }
  // Before the other values are read, so that none of a forgotten entity can stop the rewrite.
  if (type.forgotten.contains(entity.id)) {
    type.choices->forgotten_met.insert(entity.id);
    return std::nullopt;
  }
  if (part == Part::key) return entity;
  for (const TypeMapping::Column& column : type.columns) {
    if (!column.in_key) take(column);
  }
  fields.pack(entity.image);
  return entity;
}

}  // namespace omnigraph::rewriting
