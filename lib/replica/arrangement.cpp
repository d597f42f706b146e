#include "lib/replica/arrangement.hpp"

#include <fmt/format.h>

#include "lib/replica/columns.hpp"
#include "lib/replica/history_tables.hpp"
#include "lib/replica/names.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::replica {
namespace {

using Role = Table::Role;

bool has_lasting_id(Kind kind, const std::string& type_name, const std::string& id) {
  return !id.empty() && id != stand_in_id(kind, type_name);
}

/// A wanted type, and the tables that it has so far.
struct TypePlace {
  const Type* type;
  Table* current = nullptr;
  Table* history = nullptr;
  Pairing pairing = Pairing::by_slot;
};

class Arrangement {
 public:
  Arrangement(Replica& db, Mapping& mapping, const WantedTables& wanted, const Stamp& stamp,
              ArrangedTables& result)
      : db_{db}, mapping_{mapping}, wanted_{wanted}, stamp_{stamp}, result_{result} {}

  void run() {
    if (wanted_.erasure.everything) erase_everything();
    // Without its table of commits a replica keeps no history, and what is left is the user's.
    if (!wanted_.history) {
      mapping_.changed |= std::erase_if(mapping_.tables,
                                        [](const Table& t) { return t.role == Role::history; }) > 0;
    }
    erase_hard_drops();
    find_places();
    drop_tables();
    for (const TypePlace& place : places_) plan_reshaping(place);
    reshape();
    name_tables();
    if (wanted_.history && !mapping_.keeps_history()) create(add_table(commits_table()));
    for (const Table& table : mapping_.tables) {
      if (table.role == Role::commits) result_.commits = &table;
    }
    result_.targets.clear();
    for (const TypePlace& place : places_)
      result_.targets[place.type->id] = {place.current, place.history};
  }

 private:
  // Before each change to a table. Rows that wait were made for the tables as they are.
  void begin_changes() {
    if (std::exchange(changing_, true)) return;
    db_.rows().flush();
    db_.rows().forget_tables();
    mapping_.changed = true;
    for (const auto& [name, definition] : db_.definitions()) existing_.insert(name);
  }

  // The tables are emptied and not dropped, so that the user's views, indexes and grants stay.
  // Their type ids are spoilt, so that a type finds its table only by name.
  void erase_everything() {
    begin_changes();
    for (Table& table : mapping_.tables) {
      db_.erase_rows(table);
      if (table.role != Role::commits) table.type_id.insert(0, "former ");
    }
  }

  // A table first takes the shape that the drop left, so that history keeps what was dropped softly
  // after it.
  void erase_hard_drops() {
    std::vector<const Table*> doomed;
    for (Table& table : mapping_.tables) {
      const auto found = wanted_.erasure.hard_drops.find(table.type_id);
      if (found == wanted_.erasure.hard_drops.end()) continue;
      if (const std::optional<Type>& type = found->second) {
        plan_table(table, *type, Pairing::by_slot, true);
      } else {
        doomed.push_back(&table);
      }
    }
    reshape();
    for (const Table* table : doomed) drop(table);
  }

  void find_places() {
    for (Table& table : mapping_.tables) {
      if (table.role == Role::history) histories_[table.type_id] = &table;
      if (table.role == Role::current) unplaced_.emplace(table.type_id, &table);
    }
    for (const Type* type : wanted_.types) {
      TypePlace& place = places_.emplace_back(TypePlace{type});
      if (auto found = unplaced_.extract(type->id)) place.current = found.mapped();
      if (auto found = histories_.extract(type->id)) place.history = found.mapped();
      if (!has_lasting_id(type->kind, type->name, type->id)) place.pairing = Pairing::by_name;
    }
    if (wanted_.refill) place_by_name();
  }

  // A store that was made anew has other ids. By name, the user's indexes and grants outlive that.
  void place_by_name() {
    std::map<std::pair<Kind, std::string_view>, TypePlace*> tableless;
    for (TypePlace& place : places_) {
      if (place.current == nullptr && place.history == nullptr)
        tableless[{place.type->kind, place.type->name}] = &place;
    }
    std::erase_if(unplaced_, [&](const auto& entry) {
      Table* table = entry.second;
      const auto found = tableless.find({table->kind, table->type_name});
      if (found == tableless.end()) return false;
      found->second->current = table;
      found->second->pairing = wanted_.erasure.everything ? Pairing::afresh : Pairing::by_name;
      if (auto history = histories_.extract(table->type_id))
        found->second->history = history.mapped();
      return true;
    });
  }

  void require_no_rows_in_doubt(const Table& table) {
    if (wanted_.refill || has_lasting_id(table.kind, table.type_name, table.type_id)) return;
    if (db_.query(fmt::format("SELECT 1 FROM {} LIMIT 1", db_.qualified(table.name))).empty())
      return;
    throw NeedsBaseline{{ErrorKind::conflict,
                         fmt::format("the schema of table '{}' has changed", table.name),
                         "run it once with --rebaseline, or always with --on-gap baseline"}};
  }

  void drop(const Table* table) {
    begin_changes();
    db_.alter(*table, "DROP TABLE " + db_.qualified(table->name), wanted_.refill);
    existing_.erase(lowered(table->name));
    mapping_.tables.remove_if([&](const Table& one) { return &one == table; });
  }

  void drop_tables() {
    for (const auto& [type_id, table] : unplaced_) {
      begin_changes();
      require_no_rows_in_doubt(*table);
      drop(table);
    }
    for (const auto& [type_id, history] : histories_) {
      if (wanted_.erasure.everything) {
        drop(history);
      } else if (unplaced_.contains(type_id)) {
        close_all_versions(db_, *history, stamp_);
      }
    }
  }

  void plan_reshaping(const TypePlace& place) {
    const Type& type = *place.type;
    for (Table* table : {place.current, place.history}) {
      if (table == nullptr) continue;
      if (table->type_id == type.id && has_shape_of(*table, type, Pairing::by_slot)) continue;
      begin_changes();
      if (table == place.current && !has_shape_of(*table, type, place.pairing))
        require_no_rows_in_doubt(*table);
      plan_table(*table, type, place.pairing, wanted_.erasure.everything);
    }
  }

  void plan_table(Table& table, const Type& type, Pairing pairing, bool erase) {
    begin_changes();
    ColumnPlan plan = plan_columns(db_.dialect, &db_, table, type, pairing, erase);
    if (plan.revives) result_.revived.push_back(type.id);
    if (!plan.empty()) plans_.push_back(std::move(plan));
    table.type_id = type.id;
  }

  void reshape() {
    if (!plans_.empty()) db_.reshape(plans_, wanted_.refill);
    plans_.clear();
  }

  [[nodiscard]] bool needs_name(const Table* table, const Type& type) const {
    return table == nullptr ||
           db_.dialect.table_name(table->type_name) != db_.dialect.table_name(type.name);
  }

  // Gives each new or renamed type's tables their names, and then creates or renames them.
  void name_tables() {
    std::vector<TypePlace*> unnamed;
    std::set<const Table*> moving;
    for (TypePlace& place : places_) {
      const bool renamed = needs_name(place.current, *place.type);
      if (renamed) moving.insert({place.current, place.history});
      if (renamed || (wanted_.history && place.history == nullptr)) unnamed.push_back(&place);
      for (Table* table : {place.current, place.history}) {
        if (table == nullptr || table->type_name == place.type->name) continue;
        table->type_name = place.type->name;
        mapping_.changed = true;
      }
    }
    if (unnamed.empty()) return;
    begin_changes();

    Names names{db_.dialect};
    for (Table& table : mapping_.tables) {
      // By way of a spare name, since two may swap theirs.
      if (moving.contains(&table)) rename(table, spare_name("moving", ""));
      names.take(table.name);
      if (table.role != Role::current) names.reserve(table.name);
    }
    std::vector<std::string> wanted;
    for (const TypePlace* place : unnamed) {
      if (!moving.contains(place->current)) continue;
      wanted.push_back(db_.dialect.table_name(place->type->name));
      if (wanted_.history) names.reserve(names.fitted(wanted.back(), history_ending));
    }
    wanted = names.claim_all(std::move(wanted));
    names.release_reserved();
    auto next = wanted.begin();
    for (TypePlace* place : unnamed) {
      if (moving.contains(place->current))
        give_name(*place, place->current, Role::current, *next++);
      if (!wanted_.history) continue;
      give_name(*place, place->history, Role::history,
                names.claim(place->current->name, history_ending));
    }
  }

  void give_name(const TypePlace& place, Table*& table, Role role, const std::string& name) {
    if (table != nullptr) return rename(*table, name);
    const Type& type = *place.type;
    Table made{name, role, type.kind, type.name, type.id, {}, end_columns(type.kind)};
    plan_columns(db_.dialect, nullptr, made, type);
    table = &add_table(std::move(made));
    create(*table);
  }

  Table& add_table(Table table) {
    begin_changes();
    return mapping_.tables.emplace_back(std::move(table));
  }

  void occupy(const std::string& name) {
    if (existing_.insert(lowered(name)).second) return;
    throw Error{
        ErrorKind::bad_request,
        fmt::format("the replica has a table or view '{}' that omnigraph did not make", name),
        "rename or drop it, or give the replica a file or a schema of its own"};
  }

  std::string spare_name(std::string_view stem, std::string_view ending) {
    const Names names{db_.dialect};
    for (int number = 1;; ++number) {
      std::string name = names.fitted(fmt::format("_omnigraph_{}", stem),
                                      number == 1 ? ending : fmt::format("{}_{}", ending, number));
      if (!existing_.contains(lowered(name))) return name;
    }
  }

  void rename(Table& table, const std::string& name) {
    occupy(name);
    db_.alter(table,
              fmt::format("ALTER TABLE {} RENAME TO {}", db_.qualified(table.name), sql_name(name)),
              wanted_.refill);
    existing_.erase(lowered(std::exchange(table.name, name)));
  }

  void create(const Table& table) {
    occupy(table.name);
    const bool history = table.role == Role::history;
    const Dialect& dialect = db_.dialect;
    std::vector<std::string> parts{declared_column(
        table.key(), dialect.column_type({}),
        history || dialect.key_added_later ? " NOT NULL" : " PRIMARY KEY NOT NULL")};
    for (const Column& column : table.columns) {
      parts.push_back(declared_column(column.name, dialect.column_type(column.type),
                                      column.property.empty() ? " NOT NULL" : ""));
    }
    for (std::size_t i = 0; history && i < version_columns.size(); ++i) {
      const ValueType type{.scalar = i < 2 ? Scalar::datetime : Scalar::string};
      parts.push_back(declared_column(version_columns.at(i), dialect.column_type(type),
                                      i % 2 == 0 ? " NOT NULL" : ""));
    }
    db_.execute(fmt::format("CREATE TABLE {} ({}){}", db_.qualified(table.name),
                            joined(parts, ", "),
                            table.role == Role::current ? db_.dialect.table_options : ""));
    if (history) identify_rows(db_, table.name);
    result_.created.insert(&table);
    plan_indexes(table);
  }

  void plan_indexes(const Table& table) {
    const auto plan = [&](std::string_view ending, std::string_view pattern) {
      const std::string name = spare_name(table.name, ending);
      occupy(name);
      result_.missing_indexes.push_back(fmt::format(fmt::runtime(pattern), sql_name(name),
                                                    db_.qualified(table.name), table.key()));
    };
    if (table.role == Role::history) {
      plan("_open", "CREATE UNIQUE INDEX {0} ON {1} ({2}) WHERE _commit_to IS NULL");
      plan("_time", "CREATE INDEX {0} ON {1} ({2}, _valid_from)");
      return;
    }
    if (db_.dialect.key_added_later)
      plan("_key", "ALTER TABLE {1} ADD CONSTRAINT {0} PRIMARY KEY ({2})");
    if (table.kind != Kind::edge) return;
    plan("_from", "CREATE INDEX {0} ON {1} (_from)");
    plan("_to", "CREATE INDEX {0} ON {1} (_to)");
  }

  static constexpr std::string_view history_ending = "_history";

  Replica& db_;
  Mapping& mapping_;
  const WantedTables& wanted_;
  const Stamp& stamp_;
  ArrangedTables& result_;
  std::vector<TypePlace> places_;
  std::multimap<std::string, Table*> unplaced_;  ///< Current tables, by type id.
  std::map<std::string, Table*> histories_;      ///< Those that have no place.
  std::vector<ColumnPlan> plans_;
  bool changing_ = false;
  std::set<std::string> existing_;  ///< Every name in the database, in lower case.
};

}  // namespace

std::string stand_in_id(Kind kind, std::string_view type_name) {
  return fmt::format("{}-{}", name_of(kind), type_name);
}

void arrange_tables(Replica& db, Mapping& mapping, const WantedTables& wanted, const Stamp& stamp,
                    ArrangedTables& result) {
  Arrangement{db, mapping, wanted, stamp, result}.run();
}

}  // namespace omnigraph::replica
