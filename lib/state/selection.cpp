#include "lib/state/selection.hpp"

#include "lib/value/ids.hpp"
#include "store/base/error.hpp"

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
