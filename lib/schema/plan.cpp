#include "lib/schema/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "lib/schema/parser.hpp"
#include "lib/schema/steps.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/ulid.hpp"
#include "lib/text/words.hpp"

namespace omnigraph {
namespace {

using Renames = std::map<std::string, std::string, std::less<>>;

std::string renamed(const Renames& renames, const std::string& name) {
  const auto found = renames.find(name);
  return found == renames.end() ? name : found->second;
}

std::optional<std::string> rename_source(const std::vector<Note>& notes) {
  const Note* note = find_note(notes, "rename_from");
  return note == nullptr ? std::nullopt : note->value;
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

/// Plans the changes inside one type that both schemas have.
class TypePlanner {
 public:
  TypePlanner(const Type& old, const Type& now, SchemaPlan& plan, DropMode mode)
      : old_{old}, now_{now}, plan_{plan}, steps_{plan.steps, now, mode} {
    if (now.kind != Kind::interface)
      lineage_ = &plan.lineages[static_cast<std::size_t>(old.number)];
  }

  void run(const Renames& node_renames) {
    if (renamed(node_renames, old_.from_name) != now_.from_name ||
        renamed(node_renames, old_.to_name) != now_.to_name) {
      steps_.unsupported("changing the ends of an edge is not supported");
    }
    if (old_.cardinality != now_.cardinality) steps_.unsupported("changing @card is not supported");
    if (old_.interfaces != now_.interfaces) {
      steps_.unsupported("changing 'implements' is not supported");
    }
    match_renames();
    for (const Property& property : now_.properties) plan_property(property);
    for (const Property& property : old_.properties) {
      if (renames_.contains(property.name) || now_.find_property(property.name) != nullptr)
        continue;
      steps_.drop_property(property);
      plan_.drops_data = true;
      if (reshape()) lineage_->slots[property.slot].dropped = true;
    }
    plan_constraints();
    if (spelled(old_.notes, false) != spelled(now_.notes, false)) {
      steps_.unsupported(
          "changing annotations other than @description and @instruction is not supported");
    }
    if (spelled(old_.notes, true) != spelled(now_.notes, true)) steps_.update_type_metadata();
  }

 private:
  // Marks a schema boundary; false for an interface, which stores nothing.
  bool reshape() {
    if (lineage_ != nullptr && !plan_.reshaped) plan_.reshaped = now_.name;
    return lineage_ != nullptr;
  }

  void match_renames() {
    for (const Property& property : now_.properties) {
      const auto from = rename_source(property.notes);
      if (!from || old_.find_property(property.name) != nullptr) continue;
      if (old_.find_property(*from) == nullptr) {
        steps_.unsupported("@rename_from: " + old_.unknown_property(*from), &property);
      } else if (!renames_.try_emplace(*from, property.name).second) {
        steps_.unsupported(fmt::format("two properties are renamed from '{}'", *from), &property);
      }
    }
  }

  void plan_property(const Property& property) {
    const Property* old =
        renames_.contains(property.name) ? nullptr : old_.find_property(property.name);
    if (const auto from = rename_source(property.notes);
        from && old_.find_property(property.name) == nullptr) {
      if (renamed(renames_, *from) != property.name) return;
      old = old_.find_property(*from);
      if (old == nullptr) return;
      steps_.rename_property(*from, property);
      if (reshape()) lineage_->slots[old->slot].names.push_back(property.name);
    }
    if (old != nullptr) {
      compare_property(*old, property);
    } else if (property.type.nullable) {
      steps_.add_property(property);
      if (reshape()) lineage_->slots.push_back({{property.name}});
    } else {
      steps_.unsupported("a new property must be nullable, since stored entities lack it; add '?'",
                         &property, {"OG-MF-103", "validated"});
    }
  }

  void compare_property(const Property& old, const Property& now) {
    ValueType widened = old.type;
    std::vector<std::string> added;
    if (!old.type.words.empty() && std::ranges::includes(now.type.words, old.type.words)) {
      std::ranges::set_difference(now.type.words, old.type.words, std::back_inserter(added));
      widened.words = now.type.words;
    }
    if (widened != now.type) {
      steps_.unsupported(fmt::format("changing the type from {} to {} is not supported",
                                     old.type.text(), now.type.text()),
                         &now, {"OG-MF-106", "destructive"});
    } else if (!added.empty()) {
      steps_.extend_enum(now, added);
    }
    if (spelled(old.notes, false, renames_) != spelled(now.notes, false)) {
      steps_.unsupported("changing annotations other than @description is not supported", &now);
    }
    if (spelled(old.notes, true) != spelled(now.notes, true)) steps_.update_property_metadata(now);
  }

  void plan_constraints() {
    std::set<std::string> before;
    std::set<std::string> after;
    for (const Constraint& constraint : old_.constraints)
      before.insert(spelled(constraint, renames_));
    for (const Constraint& constraint : now_.constraints) {
      const std::string text = spelled(constraint);
      if (!after.insert(text).second || before.contains(text)) continue;
      if (constraint.rule == Constraint::Rule::index) {
        steps_.add_index(constraint);
      } else {
        steps_.unsupported(fmt::format("adding {} to an existing type is not supported", text));
      }
    }
    for (const std::string& text : before) {
      if (!after.contains(text))
        steps_.unsupported(fmt::format("removing {} is not supported", text));
    }
  }

  const Type& old_;
  const Type& now_;
  SchemaPlan& plan_;
  StepList steps_;
  Lineage* lineage_ = nullptr;
  Renames renames_;
};

class Planner {
 public:
  Planner(const Catalog& old, const std::vector<Type>& types, DropMode mode)
      : old_{old}, types_{types}, mode_{mode}, plan_{.lineages = old.lineages()} {}

  SchemaPlan run() && {
    for (const Kind kind : {Kind::interface, Kind::node, Kind::edge}) plan_kind(kind);
    return std::move(plan_);
  }

 private:
  StepList steps(const Type& type) { return {plan_.steps, type, mode_}; }

  // The old name that `type` asks for, unless the request is inert.
  [[nodiscard]] std::optional<std::string> wanted_source(const Type& type) const {
    if (old_.source().empty() || old_.find(type.kind, type.name) != nullptr) return std::nullopt;
    return rename_source(type.notes);
  }

  void plan_kind(Kind kind) {
    Renames renames;
    for (const Type& type : types_) {
      if (const auto from = wanted_source(type); from && type.kind == kind) {
        renames.try_emplace(*from, type.name);
      }
    }
    if (kind == Kind::node) node_renames_ = renames;
    std::set<const Type*> kept;
    for (const Type& type : types_) {
      if (type.kind == kind) kept.insert(plan_type(type, renames));
    }
    for (const Type& type : old_.declarations()) {
      if (type.kind == kind && !kept.contains(&type)) drop(type);
    }
  }

  // Returns the old type that `type` continues, if any.
  const Type* plan_type(const Type& type, const Renames& renames) {
    const Type* old = renames.contains(type.name) ? nullptr : old_.find(type.kind, type.name);
    if (const auto from = wanted_source(type)) {
      old = old_.find(type.kind, *from);
      if (old == nullptr || renames.at(*from) != type.name) {
        steps(type).unsupported(fmt::format("@rename_from: there is no {} type '{}' left to rename",
                                            name_of(type.kind), *from));
        return nullptr;
      }
      rename(*old, type);
    }
    if (old != nullptr) {
      TypePlanner{*old, type, plan_, mode_}.run(node_renames_);
      return old;
    }
    steps(type).add_type();
    if (type.kind != Kind::interface)
      plan_.lineages.push_back(new_lineage(type, plan_.lineages.size()));
    return nullptr;
  }

  void rename(const Type& old, const Type& type) {
    steps(type).rename_type(old.name);
    Lineage& own = plan_.lineages[static_cast<std::size_t>(old.number)];
    // A filter on that name would start to select entities whose inserts it never delivered.
    const bool taken = std::ranges::any_of(old_.lineages(), [&](const Lineage& other) {
      return other.id != own.id && other.had(type.name);
    });
    if (taken && !plan_.reshaped) plan_.reshaped = type.name;
    own.names.push_back(type.name);
  }

  void drop(const Type& type) {
    if (type.kind == Kind::interface) {
      steps(type).unsupported("removing an interface is not supported");
      return;
    }
    steps(type).drop_type();
    plan_.lineages[static_cast<std::size_t>(type.number)].dropped = true;
    plan_.dropped_types.push_back(type.number);
    plan_.drops_data = true;
  }

  const Catalog& old_;
  const std::vector<Type>& types_;
  DropMode mode_;
  SchemaPlan plan_;
  Renames node_renames_;
};

}  // namespace

bool SchemaPlan::supported() const {
  return std::ranges::all_of(steps, &SchemaStep::supported);
}

SchemaPlan plan_schema(const Catalog& old, std::string_view source, std::string_view file,
                       DropMode mode) {
  const std::vector<Type> types = parse_schema(source, file);
  check_patterns(types, source, file);
  // An empty file is far more likely a failed download than a wish to drop every type.
  if (types.empty() || types.back().kind == Kind::interface) {
    throw Error{ErrorKind::bad_request, fmt::format("{}:1:1: the schema declares no types", file),
                "declare one, such as: node Part { sku: String @key }"};
  }
  return Planner{old, types, mode}.run();
}

}  // namespace omnigraph
