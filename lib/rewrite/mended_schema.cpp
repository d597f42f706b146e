#include "lib/rewrite/mended_schema.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "lib/import/kept_flags.hpp"
#include "lib/schema/parser.hpp"
#include "lib/schema/printer.hpp"
#include "lib/schema/widening.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph::rewriting {
namespace {

using Rule = Constraint::Rule;

void replace_key(Type& type, const Catalog& catalog, const TypeChoices& choices) {
  std::erase_if(type.constraints, [](const Constraint& one) { return one.rule == Rule::key; });
  for (Property& property : type.properties) {
    // An import leaves all but the key nullable.
    if (type.evolving() && std::ranges::count(type.key, property.slot) > 0)
      property.type.nullable = true;
  }
  type.key.clear();
  if (choices.key == TypeChoices::Key::none) return;
  Constraint key{Rule::key};
  if (type.kind == Kind::edge) key.names = {"src", "dst"};
  for (const NamedColumn& column : choices.key_columns) {
    const Property* property = column.in(catalog, type);
    // Without that column the type gets no key, and any entity of it is a misfit.
    if (property == nullptr) return;
    key.names.push_back(property->name);
  }
  for (const std::string& name : key.names) type.key.push_back(type.slot_of(name));
  std::ranges::sort(type.key);
  type.constraints.push_back(std::move(key));
}

void omit_property(Type& type, const std::string& name) {
  std::erase_if(type.properties, [&](const Property& one) { return one.name == name; });
  std::erase_if(type.constraints, [&](const Constraint& one) {
    return one.rule != Rule::key && std::ranges::count(one.names, name) > 0;
  });
  for (Property& property : type.properties) {
    std::erase_if(property.notes,
                  [&](const Note& note) { return note.name == "embed" && note.value == name; });
  }
}

// The declaration repeats the interface's properties, so it loses nothing without the interface.
bool still_implements(const Type& type, const Type& interface, const TypeChoices& choices) {
  return std::ranges::all_of(interface.properties, [&](const Property& lent) {
    const Property* property = type.find_property(lent.name);
    return property != nullptr && property->type == lent.type &&
           (find_note(lent.notes, "key") == nullptr || choices.key == TypeChoices::Key::kept);
  });
}

// So that the next import makes the same choices.
void write_import_notes(Type& type, const TypeChoices& choices, const Settings& reading) {
  Settings settings = importing::settings_in(type.notes);
  if (choices.key != TypeChoices::Key::kept) settings.erase(Setting::guessed);
  if (!choices.conversions.empty()) settings = with_reading_flags(std::move(settings), reading);
  const auto forget_type_of = [&](const std::string& column) {
    std::erase_if(settings[Setting::column], [&](const std::string& argument) {
      return importing::TypedColumn::parse(argument).column == column;
    });
  };
  for (const Conversion& conversion : choices.conversions) {
    forget_type_of(conversion.column.name);
    settings[Setting::column].push_back(conversion.column.name + ":" +
                                        source_of(conversion.property.type));
  }
  for (const NamedColumn& column : choices.omitted) {
    forget_type_of(column.name);
    std::erase(settings[Setting::label], column.name);
    std::vector<std::string>& omitted = settings[Setting::omit];
    if (std::ranges::count(omitted, column.name) == 0) omitted.push_back(column.name);
  }
  std::erase_if(settings, [](const auto& entry) { return entry.second.empty(); });
  importing::write_settings(type.notes, settings);
}

// The declaration of `old` with the choices applied. It keeps the old id and slots, and has its key
// in those slots.
Type mended_type(const Catalog& catalog, const Type& old, const Choices& all) {
  const TypeChoices& choices = all.of(old);
  Type type = old;
  if (!choices.alters_schema()) return type;
  for (const Conversion& conversion : choices.conversions) {
    const Property* from = conversion.column.in(catalog, old);
    if (from == nullptr) continue;
    ValueType& to = std::ranges::find(type.properties, from->slot, &Property::slot)->type;
    to = conversion.property.type;
    to.nullable = to.nullable || from->type.nullable;
  }
  if (choices.key != TypeChoices::Key::kept) replace_key(type, catalog, choices);
  for (const NamedColumn& column : choices.omitted) {
    if (const Property* property = column.in(catalog, old)) omit_property(type, property->name);
  }
  for (Property& property : type.properties) {
    if (std::ranges::count(type.key, property.slot) > 0) property.type.nullable = false;
  }
  std::erase_if(type.interfaces, [&](const std::string& name) {
    return !still_implements(type, *catalog.find(Kind::interface, name), choices);
  });
  if (type.evolving()) write_import_notes(type, choices, all.reading);
  return type;
}

/// Pairs each of `wanted` with what it continues, and none of those twice. Each way of finding one
/// is tried on all of them before the next.
template <class Item>
std::map<const Item*, const Item*> pair_up(
    const std::vector<Item>& wanted,
    std::initializer_list<std::function<const Item*(const Item&)>> ways) {
  std::map<const Item*, const Item*> pairs;
  std::set<const Item*> taken;
  for (const auto& way : ways) {
    for (const Item& item : wanted) {
      const Item* found = pairs.contains(&item) ? nullptr : way(item);
      if (found != nullptr && taken.insert(found).second) pairs[&item] = found;
    }
  }
  return pairs;
}

/// Gives the mended declarations their lineages. A type or a column continues the same one as in
/// the old graph. Where steps were dropped, one of the same name goes first.
class LineageMender {
 public:
  LineageMender(const Catalog& old, const SchemasBefore& before)
      : old_{old}, before_{before}, lineages_{before.mended.lineages()} {}

  /// `types` has the nodes first.
  std::vector<Lineage> run(const std::vector<Type>& types) {
    const auto namesake = [&](const Type* type) {
      return type == nullptr ? nullptr : before_.mended.find(type->kind, type->name);
    };
    const auto earlier = pair_up<Type>(
        types,
        {[&](const Type& type) { return namesake(before_.steps_were_dropped ? &type : nullptr); },
         [&](const Type& type) { return namesake(before_.old.find(type)); }});
    for (Lineage& lineage : lineages_) lineage.dropped = true;
    std::vector<const Type*> fresh;
    for (const Type& type : types) {
      const auto found = earlier.find(&type);
      if (found == earlier.end() || !continue_type(*found->second, type)) fresh.push_back(&type);
    }
    // In their old order, so that they keep their numbers and ids wherever they can.
    std::ranges::sort(fresh, {}, &Type::number);
    for (const Type* type : fresh) add_type(*type);
    return std::move(lineages_);
  }

 private:
  void add_type(const Type& type) {
    constexpr std::size_t number_digits = 6;
    Lineage lineage;
    lineage.names = {type.name};
    lineage.kind = type.kind;
    lineage.id = fmt::format("{:06x}{}", lineages_.size(), type.id.substr(number_digits));
    if (type.kind == Kind::edge) lineage.slots.resize(2);
    lineage.key = place_properties(lineage, type, {});
    lineages_.push_back(std::move(lineage));
  }

  // Makes `type` the successor of `earlier`. False if that would change its key or an edge's ends,
  // which no step may do.
  bool continue_type(const Type& earlier, const Type& type) {
    if (type.kind == Kind::edge && (continued_[type.from_type] != earlier.from_type ||
                                    continued_[type.to_type] != earlier.to_type)) {
      return false;
    }
    const auto namesake = [&](const Property* property) {
      return property == nullptr ? nullptr : earlier.find_property(property->name);
    };
    const auto pairs = pair_up<Property>(
        type.properties,
        {[&](const Property& one) { return namesake(before_.steps_were_dropped ? &one : nullptr); },
         [&](const Property& one) { return namesake(old_predecessor(earlier, type, one)); }});
    Lineage lineage = lineages_[static_cast<std::size_t>(earlier.number)];
    for (const Property& property : earlier.properties) lineage.slots[property.slot].dropped = true;
    const std::vector<Slot> key = place_properties(lineage, type, pairs);
    // A key that was given keeps the order that it first had.
    const bool given = type.key != old_.at(type.number).key;
    if (given ? !std::ranges::is_permutation(key, earlier.key) : key != earlier.key) return false;
    lineage.dropped = false;
    if (earlier.name != type.name) lineage.names.push_back(type.name);
    lineages_[static_cast<std::size_t>(earlier.number)] = std::move(lineage);
    continued_[type.number] = earlier.number;
    return true;
  }

  [[nodiscard]] const Property* old_predecessor(const Type& earlier, const Type& type,
                                                const Property& property) const {
    const Type* old = before_.old.find(earlier.kind, earlier.name);
    if (old->id != type.id) return nullptr;
    Slot slot = property.slot;
    for (std::size_t age = type.retypings.size(); age > old->retypings.size(); --age) {
      if (type.retypings[age - 1].successor == slot) slot = type.retypings[age - 1].slot;
    }
    return old->property_at(slot);
  }

  // Gives each property a slot, and returns those of the key.
  std::vector<Slot> place_properties(Lineage& lineage, const Type& type,
                                     const std::map<const Property*, const Property*>& earlier) {
    std::map<Slot, const Property*> in_order;
    for (const Property& property : type.properties) in_order[property.slot] = &property;
    std::vector<Slot> key = type.key;
    for (const auto& [old_slot, property] : in_order) {
      const auto found = earlier.find(property);
      const Slot slot = place(lineage, *property, found == earlier.end() ? nullptr : found->second);
      // Every former name stays, since a forgotten key may go by it.
      NameHistory& history = lineage.slots[slot];
      for (const std::string& name : old_.lineage(type.number).slots[old_slot].names) {
        if (!history.had(name)) history.names.push_back(name);
      }
      if (history.names.back() != property->name) history.names.push_back(property->name);
      history.dropped = false;
      if (const auto member = std::ranges::find(type.key, old_slot); member != type.key.end())
        key[static_cast<std::size_t>(member - type.key.begin())] = slot;
    }
    return key;
  }

  Slot place(Lineage& lineage, const Property& property, const Property* earlier) const {
    const Slot fresh = lineage.slots.size();
    if (earlier == nullptr) {
      lineage.slots.emplace_back();
      return fresh;
    }
    const Widening kind = widening(earlier->type, property.type);
    const Slot slot = kind == Widening::none ? fresh : earlier->slot;
    if (kind == Widening::none) lineage.slots.push_back(NameHistory{lineage.slots[earlier->slot]});
    // A retyping to another slot tells readers that the column had no values. After a dropped
    // commit that may be untrue, so the step is then a drop and an addition.
    if (kind == Widening::converted || (kind == Widening::none && !before_.commits_were_dropped))
      lineage.retypings.push_back(
          {earlier->slot, slot, earlier->type.scalar, property.type.scalar});
    return slot;
  }

  const Catalog& old_;
  const SchemasBefore& before_;
  std::vector<Lineage> lineages_;
  std::map<TypeNumber, std::optional<TypeNumber>> continued_;  ///< From old numbers to new.
};

void require_valid(const std::string& source) {
  try {
    std::ignore = parse_schema(source, "the mended schema");
  } catch (const Error& error) {
    throw Error{ErrorKind::bad_request, error.what(),
                "nothing was written; a key holds scalars other than Blob and Json, and a column "
                "must suit its constraints, so give it another type with --column"};
  }
}

}  // namespace

std::optional<MendedSchema> mend_schema(const Catalog& old, const Choices& choices,
                                        const SchemasBefore& before) {
  std::vector<Type> types;
  std::vector<Type> altered;
  for (const Type* type : old.change_order()) {
    types.push_back(mended_type(old, *type, choices));
    if (choices.of(*type).alters_schema()) altered.push_back(types.back());
  }
  MendedSchema mended{source_with(old, altered), {}};
  if (!altered.empty()) require_valid(mended.source);
  mended.lineages = LineageMender{old, before}.run(types);
  if (steps_between(before.mended, {mended.source, mended.lineages}, Span::proposal).empty())
    return std::nullopt;
  return mended;
}

}  // namespace omnigraph::rewriting
