#include "lib/state/selection.hpp"

#include <algorithm>
#include <iterator>

#include "lib/value/ids.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {

Selection::Selection(Filter filter, const Catalog& names, Test test)
    : filter_{std::move(filter)}, test_{std::move(test)} {
  if (filter_.principal == "") throw Error{ErrorKind::bad_request, "the principal is empty"};
  if (filter_.ids.contains(""))
    throw Error{ErrorKind::bad_request, "an --id is empty", "check the variable that gave it"};
  for (const std::string& name : filter_.types) {
    for (const TypeNumber number : names.ever_named(name)) types_.insert(number);
  }
}

std::set<std::string> Selection::ids_of(const Type& type) const {
  std::set<std::string> ids;
  for (const std::string& typed : filter_.ids) ids.insert(canonical_id(type, typed));
  return ids;
}

bool Selection::wants(const Change& change) const {
  if (!has(*change.type) || !has(change.op)) return false;
  if (!filter_.ids.empty() && last_type_ != change.type->number) {
    last_type_ = change.type->number;
    last_ids_.clear();
    last_ids_.merge(ids_of(*change.type));
  }
  return (filter_.ids.empty() || last_ids_.contains(change.id)) && passes(change);
}

std::set<TypeNumber> Selection::former_namesakes(const Catalog& catalog) const {
  std::set<TypeNumber> former;
  std::set<TypeNumber> meant;
  for (const std::string& name : filter_.types) {
    const auto had_it = [&](const Lineage& lineage) { return lineage.had(name); };
    if (std::ranges::none_of(catalog.lineages(), had_it)) continue;
    std::ranges::copy(catalog.ever_named(name), std::inserter(former, former.end()));
    std::ranges::copy(catalog.meant_by(name), std::inserter(meant, meant.end()));
  }
  std::erase_if(former, [&](TypeNumber number) { return meant.contains(number); });
  return former;
}

void Selection::leave_out(const std::set<TypeNumber>& types, const Catalog& now) {
  for (const TypeNumber number : types) {
    const Type* type = now.find(number);
    if (type == nullptr || !filter_.types.contains(type->name)) types_.erase(number);
  }
}

std::vector<Rename> Selection::renames(const Catalog& before, const Catalog& after) const {
  std::vector<Rename> found;
  for (const Type* type : after.change_order()) {
    const Type* old = before.find(type->number);
    if (old != nullptr && old->name != type->name && has(*type)) {
      found.push_back({type->id, old->name, type->name});
    }
  }
  return found;
}

std::vector<SchemaStep> Selection::steps(const Catalog& before, const Catalog& after, Span span,
                                         DropMode mode) const {
  if (filter_.schema_changes == SchemaChanges::none || &before == &after) return {};
  std::set<std::string_view> selected;
  for (const Catalog* catalog : {&before, &after}) {
    for (const Type* type : catalog->change_order()) {
      if (has(*type)) selected.insert(type->id);
    }
  }
  std::vector<SchemaStep> steps = steps_between(before, after, span, mode);
  std::erase_if(steps, [&](const SchemaStep& step) {
    // A reader who has come past a step that reshapes a type must be told of it, even where a
    // range begins before the type was @evolving.
    const bool unasked =
        (step.evolving || step.reshapes) && step.action != SchemaStep::Action::rename_type;
    return !selected.contains(step.type_id) ||
           !(unasked || filter_.schema_changes == SchemaChanges::all);
  });
  return as_carried(std::move(steps));
}

}  // namespace omnigraph
