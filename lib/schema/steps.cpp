#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "lib/schema/refusal.hpp"
#include "lib/schema/widening.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {
namespace {

using Action = SchemaStep::Action;
/// From a property's old name to its new one, or to none if it is dropped.
using Renames = std::map<std::string, std::string, std::less<>>;

std::string renamed(const Renames& renames, const std::string& name) {
  const auto found = renames.find(name);
  return found == renames.end() ? name : found->second;
}

// Whether a schema change may edit a note: documentation, `@evolving`, and what `import` keeps.
bool is_metadata(const Note& note) {
  return note.name == "description" || note.name == "instruction" || note.name == "evolving" ||
         note.name == "label" || note.name == "import" || note.name.starts_with("import_");
}

std::vector<Note> metadata_in(std::vector<Note> notes) {
  std::erase_if(notes, std::not_fn(is_metadata));
  return notes;
}

// The notes that may change freely, or else those that may not, in a comparable form.
std::multiset<std::string> spelled(const std::vector<Note>& notes, bool metadata,
                                   const Renames& renames = {}) {
  std::multiset<std::string> texts;
  for (const Note& note : notes) {
    if (note.name == "rename_from" || is_metadata(note) != metadata) continue;
    const std::string value = note.value.value_or("");
    texts.insert(fmt::format("{}({},{})", note.name,
                             note.name == "embed" ? renamed(renames, value) : value,
                             joined(note.options, ",")));
  }
  return texts;
}

std::string spelled(Constraint constraint, const Renames& renames = {}) {
  for (std::string& name : constraint.names) name = renamed(renames, name);
  std::ranges::sort(constraint.names);
  return constraint.text();
}

// A filter on that name would start to select entities whose inserts it never delivered.
bool name_was_taken(const Catalog& old, const Type& type, const std::string& name) {
  return std::ranges::any_of(
      old.lineages(), [&](const Lineage& other) { return other.id != type.id && other.had(name); });
}

SchemaStep step_on(const Type& type, Action action, const Property* property = nullptr) {
  return {.action = action,
          .kind = type.kind,
          .type_id = type.id,
          .type_name = type.name,
          .property = property == nullptr ? "" : property->name};
}

/// Lists the steps inside one type that both catalogs have.
class TypeComparison {
 public:
  TypeComparison(const Type& old, const Type& now, Span span)
      : old_{old},
        now_{now},
        span_{span},
        retypings_{std::span{now.retypings}.subspan(
            std::min(old.retypings.size(), now.retypings.size()))} {}

  [[nodiscard]] std::vector<SchemaStep> steps(const Catalog& old_catalog) && {
    if (old_.name != now_.name) {
      SchemaStep& rename = step(Action::rename_type);
      rename.former_name = old_.name;
      rename.reshapes = name_was_taken(old_catalog, now_, now_.name);
    }
    pair_properties();
    if (spelled(old_.notes, true) != spelled(now_.notes, true))
      step(Action::update_type_metadata).notes = metadata_in(now_.notes);
    if (old_.from_type != now_.from_type || old_.to_type != now_.to_type) {
      refuse("changing the ends of an edge is not supported");
    }
    if (old_.interfaces != now_.interfaces) refuse("changing 'implements' is not supported");
    for (const Property& property : now_.properties) {
      const auto old = earlier_.find(&property);
      old == earlier_.end() ? add(property) : compare(*old->second, property);
    }
    for (const Property& property : old_.properties) {
      if (renames_.at(property.name).empty()) reshaping(Action::drop_property, property);
    }
    compare_constraints();
    if (spelled(old_.notes, false) != spelled(now_.notes, false)) {
      refuse(
          "changing annotations other than @description, @instruction and @evolving is not "
          "supported");
    }
    return std::move(steps_);
  }

 private:
  SchemaStep& step(Action action, const Property* property = nullptr) {
    return steps_.emplace_back(step_on(now_, action, property));
  }

  SchemaStep& reshaping(Action action, const Property& property) {
    step(action, &property).reshapes = now_.kind != Kind::interface;
    return steps_.back();
  }

  void retype(const Property& property, const ValueType& from, const ValueType& to) {
    SchemaStep& retyping = reshaping(Action::change_property_type, property);
    retyping.former_type = from;
    retyping.type = to;
    ValueType required = from;
    required.nullable = false;
    if (to == required) retyping.reshapes = false;
  }

  void refuse(const std::string& reason, const Property* property = nullptr,
              std::string_view code = {}, std::string_view tier = {}) {
    if (span_ == Span::proposal)
      steps_.push_back(refused_step(now_, {reason, code, tier}, property));
  }

  void pair_properties() {
    std::map<Slot, const Property*> by_slot;
    for (const Property& property : old_.properties) {
      by_slot[property.slot] = &property;
      renames_[property.name] = "";
    }
    // Over a longer span the old slot may have held values, which no conversion takes to the new
    // type. That is a drop and an addition.
    for (const Retyping& moved : span_ == Span::any ? std::span<const Retyping>{} : retypings_) {
      if (by_slot.contains(moved.slot)) by_slot[moved.successor] = by_slot[moved.slot];
    }
    for (const Property& property : now_.properties) {
      const Property* old =
          now_.kind == Kind::interface ? namesake(property) : by_slot[property.slot];
      if (old == nullptr) continue;
      earlier_[&property] = old;
      renames_[old->name] = property.name;
    }
  }

  // An interface stores nothing, so its properties have only their names.
  [[nodiscard]] const Property* namesake(const Property& property) const {
    if (const Property* old = old_.find_property(property.name)) return old;
    const Note* from = find_note(property.notes, "rename_from");
    return from == nullptr ? nullptr : old_.find_property(from->value.value_or(""));
  }

  void add(const Property& property) {
    if (property.type.nullable || span_ != Span::proposal) {
      reshaping(Action::add_property, property).type = property.type;
    } else {
      refuse("a new property must be nullable, since stored entities lack it; add '?'", &property,
             "OG-MF-103", "validated");
    }
  }

  void compare(const Property& old, const Property& now) {
    if (old.name != now.name) reshaping(Action::rename_property, now).former_name = old.name;
    compare_types(old, now);
    if (spelled(old.notes, false, renames_) != spelled(now.notes, false)) {
      refuse("changing annotations other than @description is not supported", &now);
    }
    if (spelled(old.notes, true) != spelled(now.notes, true))
      step(Action::update_property_metadata, &now).notes = metadata_in(now.notes);
  }

  void compare_types(const Property& old, const Property& now) {
    ValueType type = old.type;
    const bool in_place = old.slot == now.slot;
    if (in_place && !type.words.empty() && type.words != now.type.words &&
        std::ranges::includes(now.type.words, type.words)) {
      std::ranges::set_difference(now.type.words, type.words,
                                  std::back_inserter(step(Action::extend_enum, &now).added_words));
      type.words = now.type.words;
    }
    if (type == now.type) return;
    if (span_ == Span::proposal && in_place && now_.kind != Kind::interface) {
      if (const std::string obstacle = obstacle_to(type, now); !obstacle.empty()) {
        refuse(fmt::format("changing the type from {} to {} is not supported{}", type.text(),
                           now.type.text(), obstacle),
               &now, "OG-MF-106", "destructive");
        return;
      }
    }
    // 5 that became text and then Json is "5", and not the 5 that one step would leave. So each
    // conversion on the way is a step of its own.
    for (const Retyping& on_the_way : retypings_) {
      if (!in_place || on_the_way.slot != now.slot || on_the_way.to == now.type.scalar) continue;
      const ValueType next{.scalar = on_the_way.to, .list = type.list, .nullable = type.nullable};
      retype(now, std::exchange(type, next), next);
    }
    retype(now, type, now.type);
  }

  // Why values cannot stay in their slot under the new type; empty if they can.
  [[nodiscard]] std::string obstacle_to(const ValueType& old, const Property& now) const {
    const Widening kind = widening(old, now.type);
    if (kind == Widening::none) {
      return std::ranges::count(now_.key, now.slot) > 0 ? " for a key"
                                                        : " while an entity has a value there";
    }
    for (const std::size_t index :
         kind == Widening::converted ? now_.unique_indexes : std::vector<std::size_t>{}) {
      const std::vector<Slot>& slots = now_.indexes[index];
      if (std::ranges::count(slots, now.slot) > 0)
        return " while it is @unique; drop that constraint first";
    }
    return {};
  }

  void compare_constraints() {
    std::set<std::string> before;
    std::set<std::string> after;
    for (const Constraint& constraint : old_.constraints)
      before.insert(spelled(constraint, renames_));
    for (const Constraint& constraint : now_.constraints) {
      const std::string text = spelled(constraint);
      if (!after.insert(text).second || before.contains(text)) continue;
      if (constraint.rule == Constraint::Rule::key) {
        refuse(fmt::format("adding {} to an existing type is not supported", text));
      } else {
        step(Action::add_constraint).constraint = constraint;
      }
    }
    for (const Constraint& constraint : old_.constraints) {
      if (!after.insert(spelled(constraint, renames_)).second) continue;
      if (constraint.rule == Constraint::Rule::key) {
        refuse(fmt::format("removing {} is not supported", constraint.text()));
      } else {
        step(Action::drop_constraint).constraint = constraint;
      }
    }
    if (old_.cardinality == now_.cardinality) return;
    if (old_.cardinality != Cardinality{})
      step(Action::drop_constraint).cardinality = old_.cardinality;
    if (now_.cardinality != Cardinality{})
      step(Action::add_constraint).cardinality = now_.cardinality;
  }

  const Type& old_;
  const Type& now_;
  Span span_;
  std::vector<SchemaStep> steps_;
  std::span<const Retyping> retypings_;  ///< Those between the two.
  std::map<const Property*, const Property*> earlier_;
  Renames renames_;
};

const Type* counterpart(const Catalog& catalog, const Type& type) {
  return type.kind == Kind::interface ? catalog.find(type.kind, type.name) : catalog.find(type);
}

}  // namespace

std::optional<std::string> type_that_took_a_name(const Catalog& old, const Catalog& now) {
  for (const Type* type : now.change_order()) {
    if (old.find(*type) == nullptr) continue;
    const std::vector<std::string>& names = now.lineage(type->number).names;
    for (std::size_t i = old.lineage(type->number).names.size(); i < names.size(); ++i) {
      if (name_was_taken(old, *type, names[i])) return type->name;
    }
  }
  return std::nullopt;
}

SchemaStep refused_step(const Type& type, SchemaStep::Refusal refusal, const Property* property) {
  SchemaStep step = step_on(type, Action::unsupported_change, property);
  step.refusal = std::move(refusal);
  return step;
}

std::vector<SchemaStep> steps_between(const Catalog& old, const Catalog& now, Span span,
                                      DropMode mode) {
  std::vector<SchemaStep> steps;
  const auto append = [&](std::vector<SchemaStep> of_one_type, bool evolving) {
    for (SchemaStep& step : of_one_type) {
      step.evolving = evolving;
      step.mode = mode;
      steps.push_back(std::move(step));
    }
  };
  for (const Kind kind : {Kind::interface, Kind::node, Kind::edge}) {
    if (kind == Kind::interface && span != Span::proposal) continue;
    for (const Type& type : now.declarations()) {
      if (type.kind != kind) continue;
      if (const Type* earlier = counterpart(old, type)) {
        append(TypeComparison{*earlier, type, span}.steps(old),
               type.evolving() && earlier->evolving());
      } else {
        append({step_on(type, Action::add_type)}, type.evolving());
      }
    }
    for (const Type& type : old.declarations()) {
      if (type.kind != kind || counterpart(now, type) != nullptr) continue;
      append(
          {kind == Kind::interface ? refused_step(type, {"removing an interface is not supported"})
                                   : step_on(type, Action::drop_type)},
          type.evolving());
    }
  }
  return steps;
}

std::vector<SchemaStep> as_carried(std::vector<SchemaStep> steps) {
  std::ranges::stable_sort(steps, {}, &SchemaStep::action);
  for (SchemaStep& step : steps) step.carried = true;
  return steps;
}

}  // namespace omnigraph
