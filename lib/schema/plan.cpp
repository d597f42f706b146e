#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "lib/schema/parser.hpp"
#include "lib/schema/printer.hpp"
#include "lib/schema/refusal.hpp"
#include "lib/schema/widening.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/ulid.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {
namespace {

std::optional<std::string> rename_source(const std::vector<Note>& notes) {
  const Note* note = find_note(notes, "rename_from");
  return note == nullptr ? std::nullopt : note->value;
}

Lineage new_lineage(const Type& type, std::size_t number) {
  Lineage lineage;
  lineage.names = {type.name};
  lineage.kind = type.kind;
  // The number comes first, so that ids sort as the log does.
  lineage.id =
      fmt::format("{:06x}{}", number, base64_encode(random_bytes(12), Base64::url_unpadded));
  if (type.kind == Kind::edge) lineage.slots.resize(2);
  const Slot first_property = lineage.slots.size();
  for (const Property& property : type.properties) lineage.slots.push_back({{property.name}});
  for (const Constraint& constraint : type.constraints) {
    if (constraint.rule != Constraint::Rule::key) continue;
    for (const std::string& name : constraint.names) {
      const Property* property = type.find_property(name);
      lineage.key.push_back(property == nullptr
                                ? type.slot_of(name)
                                : first_property +
                                      static_cast<Slot>(property - type.properties.data()));
    }
  }
  std::ranges::sort(lineage.key);
  return lineage;
}

// Whether the `@rename_from` of `now` would be passed over to its author's harm. `namesake` has
// its name in the old schema. `successor` is what the new schema declares under the former name.
template <class Named>
bool is_thwarted(const Named& now, const Named& namesake, const NameHistory& history,
                 const Named* successor) {
  const auto from = rename_source(now.notes);
  const bool left_over = history.had(from.value_or("")) || rename_source(namesake.notes) == from;
  return !left_over && (successor == nullptr || rename_source(successor->notes));
}

std::string name_is_taken(const std::string& from, const std::string& to) {
  return fmt::format(
      "@rename_from: '{}' cannot become '{}' while that name is taken; free it in a "
      "change of its own first, or remove the note",
      from, to);
}

/// Decides which old type each declared one continues, and which old slot each of its properties.
/// A `@rename_from` counts only while the old schema lacks the new name, so it may stay in the
/// text.
class Succession {
 public:
  Succession(const Catalog& old, const UnusedTest& is_unused, SchemaPlan& plan)
      : old_{old}, is_unused_{is_unused}, plan_{plan} {
    plan_.lineages = old.lineages();
  }

  void run(const std::vector<Type>& types) {
    std::map<const Type*, const Type*> earlier;
    std::set<const Type*> continued;
    for (const Type& type : types) {
      const auto from = rename_source(type.notes);
      if (!from || old_.source().empty()) continue;
      const Type* old = old_.find(type.kind, *from);
      if (const Type* namesake = old_.find(type.kind, type.name)) {
        const auto successor = std::ranges::find_if(types, [&](const Type& other) {
          return other.kind == type.kind && other.name == from;
        });
        if (old != nullptr && type.kind != Kind::interface &&
            is_thwarted(type, *namesake, lineage_of(*namesake),
                        successor == types.end() ? nullptr : &*successor)) {
          refuse(type, name_is_taken(*from, type.name));
        }
      } else if (old != nullptr && continued.insert(old).second) {
        earlier[&type] = old;
      } else {
        refuse(type, fmt::format("@rename_from: there is no {} type '{}' left to rename",
                                 name_of(type.kind), *from));
      }
    }
    for (const Type& type : types) {
      const Type* old = old_.find(type.kind, type.name);
      if (old != nullptr && continued.insert(old).second) earlier[&type] = old;
      if (type.kind == Kind::interface) continue;
      if (earlier.contains(&type)) {
        continue_type(*earlier[&type], type);
      } else {
        plan_.lineages.push_back(new_lineage(type, plan_.lineages.size()));
      }
    }
    for (const Type* type : old_.change_order()) {
      if (continued.contains(type)) continue;
      lineage_of(*type).dropped = plan_.drops_data = true;
      plan_.dropped_types.push_back(type->number);
    }
  }

 private:
  void refuse(const Type& type, const std::string& reason, const Property* property = nullptr) {
    plan_.steps.push_back(refused_step(type, {reason}, property));
  }
  Lineage& lineage_of(const Type& old) {
    return plan_.lineages[static_cast<std::size_t>(old.number)];
  }

  void continue_type(const Type& old, const Type& now) {
    Lineage& lineage = lineage_of(old);
    if (old.name != now.name) lineage.names.push_back(now.name);
    std::map<const Property*, const Property*> earlier;
    std::set<const Property*> continued;
    for (const Property& property : now.properties) {
      const auto from = rename_source(property.notes);
      if (!from) continue;
      const Property* source = old.find_property(*from);
      if (const Property* namesake = old.find_property(property.name)) {
        if (source != nullptr && is_thwarted(property, *namesake, lineage.slots[namesake->slot],
                                             now.find_property(*from))) {
          refuse(now, name_is_taken(*from, property.name), &property);
        }
      } else if (source == nullptr) {
        refuse(now, "@rename_from: " + old.unknown_property(*from), &property);
      } else if (continued.insert(source).second) {
        earlier[&property] = source;
      } else {
        refuse(now, fmt::format("two properties are renamed from '{}'", *from), &property);
      }
    }
    for (const Property& property : now.properties) {
      const Property* namesake = old.find_property(property.name);
      if (namesake != nullptr && continued.insert(namesake).second) earlier[&property] = namesake;
      if (earlier.contains(&property)) {
        continue_property(old, *earlier[&property], property);
      } else {
        lineage.slots.push_back({{property.name}});
      }
    }
    for (const Property& property : old.properties) {
      if (!continued.contains(&property))
        lineage.slots[property.slot].dropped = plan_.drops_data = true;
    }
  }

  void continue_property(const Type& owner, const Property& old, const Property& now) {
    Lineage& lineage = lineage_of(owner);
    if (old.name != now.name) lineage.slots[old.slot].names.push_back(now.name);
    const Widening kind = widening(old.type, now.type);
    Retyping retyping{old.slot, old.slot, old.type.scalar, now.type.scalar};
    if (kind == Widening::none && std::ranges::count(owner.key, old.slot) == 0 && is_unused_ &&
        is_unused_(owner, old)) {
      // Older images may hold values of the old type, which must never be read as the new.
      retyping.successor = lineage.slots.size();
      lineage.slots.push_back(NameHistory{lineage.slots[old.slot]});
      lineage.slots[old.slot].dropped = true;
    } else if (kind != Widening::converted) {
      return;
    }
    lineage.retypings.push_back(retyping);
  }

  const Catalog& old_;
  const UnusedTest& is_unused_;
  SchemaPlan& plan_;
};

// The properties of a type's `@key`; absent if it has none. An edge's has its ends too.
std::optional<std::set<std::string>> declared_key(const Type& type) {
  const auto key = std::ranges::find(type.constraints, Constraint::Rule::key, &Constraint::rule);
  if (key == type.constraints.end()) return std::nullopt;
  return std::set<std::string>{key->names.begin(), key->names.end()};
}

void add_rewrite_arguments(std::vector<std::string>& arguments, const Type& old, const Type& now) {
  const auto add = [&](std::string flag, std::string value) {
    arguments.push_back(std::move(flag));
    arguments.push_back(std::move(value));
  };
  // A rewrite reads the stored graph, so it goes by the old names.
  std::map<std::string, std::string> old_names;
  for (const Property& property : now.properties) {
    const Property* was = old.property_at(property.slot);
    if (was == nullptr) continue;
    old_names[property.name] = was->name;
    if (widening(was->type, property.type) == Widening::none)
      add("--column", fmt::format("{}.{}:{}", old.name, was->name, source_of(property.type)));
  }
  const auto key = declared_key(now);
  std::set<std::string> members;
  for (const std::string& name : key.value_or(std::set<std::string>{}))
    members.insert(old_names.contains(name) ? old_names[name] : name);
  if (!key && declared_key(old)) add("--no-key", old.name);
  if (!key || members == declared_key(old)) return;
  for (const std::string& name : members) add("--key", old.name + "." + name);
}

}  // namespace

bool SchemaPlan::supported() const {
  return std::ranges::all_of(steps, &SchemaStep::supported);
}

SchemaPlan plan_schema(const Catalog& old, std::string_view source, std::string_view file,
                       DropMode mode, const UnusedTest& is_unused) {
  const std::vector<Type> types = parse_schema(source, file);
  // An empty file is far more likely a failed download than a wish to drop every type.
  if (types.empty() || types.back().kind == Kind::interface) {
    throw Error{ErrorKind::bad_request, fmt::format("{}:1:1: the schema declares no types", file),
                "declare one, such as: node Part { sku: String @key }"};
  }
  SchemaPlan plan;
  Succession{old, is_unused, plan}.run(types);
  const Catalog now{std::string{source}, plan.lineages};
  std::ranges::move(steps_between(old, now, Span::proposal, mode), std::back_inserter(plan.steps));
  if (plan.supported()) return plan;
  for (const Type* type : now.change_order()) {
    if (const Type* earlier = old.find(*type))
      add_rewrite_arguments(plan.rewrite_arguments, *earlier, *type);
  }
  return plan;
}

}  // namespace omnigraph
