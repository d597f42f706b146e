#include "lib/rewrite/known_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/state/schema_line.hpp"
#include "lib/text/suggestions.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::rewriting {
namespace {

// The entries of a map of KnownNames that `typed` means. A name may stand in quotes.
template <class Map>
std::vector<const typename Map::value_type*> entries_named(const Map& known,
                                                           std::string_view typed) {
  const auto is_typed = [&](const std::string& name) {
    return name == typed || spelled_string(name) == typed;
  };
  std::vector<const typename Map::value_type*> last;
  std::vector<const typename Map::value_type*> former;
  for (const auto& entry : known) {
    const std::vector<std::string>& names = entry.second.history.names;
    if (is_typed(names.back())) last.push_back(&entry);
    if (std::ranges::any_of(names, is_typed)) former.push_back(&entry);
  }
  auto& found = last.empty() ? former : last;
  std::ranges::sort(found, std::greater{}, [](const auto* one) { return one->second.last_seen; });
  return found;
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
    if (column.name.empty()) column.name = entry->second.history.names.back();
    column.last_seen[entry->first] = entry->second.last_seen;
  }
  return column;
}

KnownNames::KnownNames(Reading& tx) {
  tx.scan_all_commits([&](const store::CommitRow& commit) {
    if (commit.sets_catalog()) learn(*tx.catalog(commit.seq));
  });
  // The names that users see go before those of a deleted branch.
  learn(*naming_catalog(tx, tx.main_head().catalog));
  learn(*tx.main_catalog());
}

void KnownNames::learn(const Catalog& catalog) {
  ++schemas_;
  for (const Type* type : catalog.change_order()) {
    const Lineage& lineage = catalog.lineage(type->number);
    KnownType& known = types_[type->id];
    const auto update = [&](KnownName& name, const NameHistory& history) {
      // A name that only a branch has given yet stays known, as a former one.
      std::vector<std::string>& names = name.history.names;
      for (const std::string& one : history.names) {
        std::erase(names, one);
        names.push_back(one);
      }
      name.last_seen = schemas_;
    };
    update(known, lineage);
    known.last = *type;
    known.has_edges = known.has_edges || !catalog.edges_at(*type).empty();
    for (const Property& property : type->properties) {
      update(known.columns[ColumnIdentity::of(catalog, *type, property)],
             lineage.slots[property.slot]);
    }
  }
}

std::vector<const KnownType*> KnownNames::types_named(std::string_view name) const {
  std::vector<const KnownType*> found;
  for (const auto* entry : entries_named(types_, name)) found.push_back(&entry->second);
  if (!found.empty()) return found;
  std::vector<std::string> names;
  names.reserve(types_.size());
  for (const auto& [id, type] : types_) names.push_back(type.last.name);
  throw Error{ErrorKind::bad_request,
              fmt::format("unknown type '{}'{}", name, did_you_mean(name, names)),
              "'omnigraph schema show' lists the types"};
}

}  // namespace omnigraph::rewriting
