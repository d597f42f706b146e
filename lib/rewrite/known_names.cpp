#include "lib/rewrite/known_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/state/schema_line.hpp"
#include "lib/text/suggestions.hpp"
#include "omnigraph/error.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::rewriting {
namespace {

// The entries of a map of KnownName that `typed` means. A name may stand in quotes.
template <class Map>
std::vector<const typename Map::value_type*> entries_named(const Map& known,
                                                           std::string_view typed) {
  const auto is_typed = [&](const std::string& name) {
    return name == typed || spelled_string(name) == typed;
  };
  std::vector<const typename Map::value_type*> last;
  std::vector<const typename Map::value_type*> former;
  for (const auto& entry : known) {
    const std::vector<std::string>& names = entry.second.names;
    if (is_typed(names.back())) last.push_back(&entry);
    if (std::ranges::any_of(names, is_typed)) former.push_back(&entry);
  }
  auto& found = last.empty() ? former : last;
  std::ranges::sort(found, std::greater{}, [](const auto* one) { return one->second.last_seen; });
  return found;
}

void learn_names(KnownTypes& types, const Catalog& catalog, std::size_t seen) {
  const auto update = [&](KnownName& known, const NameHistory& history) {
    // A name that only a branch has given yet stays known, as a former one.
    for (const std::string& name : history.names) {
      std::erase(known.names, name);
      known.names.push_back(name);
    }
    known.last_seen = seen;
  };
  for (const Type* type : catalog.change_order()) {
    const Lineage& lineage = catalog.lineage(type->number);
    KnownType& known = types[type->id];
    update(known, lineage);
    known.last = *type;
    known.has_edges = known.has_edges || !catalog.edges_at(*type).empty();
    for (const Property& property : type->properties)
      update(known.columns[ColumnIdentity::of(catalog, *type, property)],
             lineage.slots[property.slot]);
  }
}

}  // namespace

ColumnIdentity ColumnIdentity::of(const Catalog& catalog, const Type& type,
                                  const Property& property) {
  Slot slot = property.slot;
  for (auto step = type.retypings.rbegin(); step != type.retypings.rend(); ++step) {
    if (step->successor == slot) slot = step->slot;
  }
  return {slot, catalog.lineage(type.number).slots[slot].names[0]};
}

const Property* NamedColumn::in(const Catalog& catalog, const Type& type) const {
  const Property* best = nullptr;
  std::size_t latest = 0;
  for (const Property& property : type.properties) {
    const auto found = last_seen.find(ColumnIdentity::of(catalog, type, property));
    if (found == last_seen.end() || found->second < latest) continue;
    best = &property;
    latest = found->second;
  }
  return best;
}

NamedColumn KnownType::column_named(std::string_view name) const {
  NamedColumn column;
  for (const auto* entry : entries_named(columns, name)) {
    if (column.name.empty()) column.name = entry->second.names.back();
    column.last_seen[entry->first] = entry->second.last_seen;
  }
  return column;
}

KnownTypes known_types(Reading& tx) {
  KnownTypes types;
  std::size_t schemas = 0;
  tx.scan_all_commits([&](const store::CommitRow& commit) {
    if (commit.sets_catalog()) learn_names(types, *tx.catalog(commit.seq), ++schemas);
  });
  // The names that users see go before those of a deleted branch.
  learn_names(types, *naming_catalog(tx, tx.main_head().catalog), ++schemas);
  learn_names(types, *tx.main_catalog(), ++schemas);
  return types;
}

std::vector<const KnownType*> types_named(const KnownTypes& known, std::string_view name) {
  auto found = vector_of(entries_named(known, name), [](const auto* one) { return &one->second; });
  if (!found.empty()) return found;
  const auto names = vector_of(known, [](const auto& one) { return one.second.last.name; });
  throw Error{ErrorKind::bad_request,
              fmt::format("unknown type '{}'{}", name, did_you_mean(name, names)),
              "'omnigraph schema show' lists the types"};
}

}  // namespace omnigraph::rewriting
