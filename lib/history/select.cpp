#include "lib/history/select.hpp"

namespace omnigraph {
namespace {

// An idle poll with no names in its filter parses no schema.
bool has_names(const Filter& filter) {
  return !filter.types.empty() || filter.narrows();
}

}  // namespace

Selection select_present(const Filter& filter, const Catalog& now) {
  Selection selection = select(filter, now);
  selection.leave_out(selection.former_namesakes(now), now);
  return selection;
}

Selection FilterLookup::take() && {
  if (refusal) throw Error{*refusal};
  return std::move(selection);
}

FilterLookup look_up(const Filter& filter, const Catalog& names) try {
  return {select(filter, names), std::nullopt};
} catch (const Error& error) {
  if (error.kind != ErrorKind::bad_request) throw;
  return {{}, error};
}

FilterLookup look_up_on_branch(Reading& tx, const Filter& filter, store::Seq catalog) {
  if (!has_names(filter)) return {{filter, Catalog{}}, std::nullopt};
  FilterLookup own = look_up(filter, *tx.catalog(catalog));
  if (!own.refusal) return own;
  FilterLookup newest = look_up(filter, *naming_catalog(tx, catalog));
  return std::move(newest.refusal ? own : newest);
}

Selection select(Reading& tx, const Filter& filter, store::Seq catalog) {
  if (!has_names(filter)) return {filter, Catalog{}};
  FilterLookup newest = look_up(filter, *naming_catalog(tx, catalog));
  // A later schema may have dropped or retyped what these commits still have.
  return newest.refusal ? select(filter, *tx.catalog(catalog)) : std::move(newest.selection);
}

}  // namespace omnigraph
