#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lib/replica/baseline_plan.hpp"

namespace omnigraph::replica {

/// The id that a type has in the catalog of Omnigraph's server, which shows no ids with its schema.
/// Such a type's slots mean nothing from one schema to the next.
[[nodiscard]] std::string stand_in_id(Kind kind, std::string_view type_name);

struct WantedTables {
  std::vector<const Type*> types;
  bool history = false;
  bool refill = false;  ///< A baseline follows, so a table of the same name will serve a type.
  Erasure erasure;
};

struct ArrangedTables {
  std::map<std::string, TypeTables, std::less<>> targets;  ///< By type id.
  const Table* commits = nullptr;

  // These gather over the calls for one block, until the caller has dealt with them.
  std::set<const Table*> created;
  std::vector<std::string> revived;          ///< The ids of the types whose `ColumnPlan::revives`.
  std::vector<std::string> missing_indexes;  ///< The statements that make them.
};

/// Drops, renames, reshapes and creates tables until each wanted type has its own, and no other
/// type has one. It goes by ids and slots, so it needs no steps and takes any number at once.
/// Throws NeedsBaseline where a source without lasting ids leaves the rows in doubt.
void arrange_tables(Replica& db, Mapping& mapping, const WantedTables& wanted, const Stamp& stamp,
                    ArrangedTables& result);

}  // namespace omnigraph::replica
