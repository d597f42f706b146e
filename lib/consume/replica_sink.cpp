#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "lib/consume/cursor_file.hpp"
#include "lib/consume/positions.hpp"
#include "lib/consume/replica_table.hpp"
#include "lib/consume/sinks.hpp"
#include "lib/text/words.hpp"
#include "store/store.hpp"

namespace omnigraph {
namespace {

using store::Database;

constexpr const char* bookkeeping = R"sql(
  CREATE TABLE IF NOT EXISTS _omnigraph_position (cursor TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS _omnigraph_tables (
    kind TEXT, type_name TEXT, table_name TEXT NOT NULL, definition TEXT NOT NULL,
    PRIMARY KEY (kind, type_name))
)sql";

/// The statement that made whatever has this name; absent if the name is free.
std::optional<std::string> definition_of(Database& db, std::string_view name) {
  auto query = db.prepare(
      "SELECT sql FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE AND type != 'trigger'");
  return query.with(name).step() ? std::optional{query.text(0)} : std::nullopt;
}

std::optional<std::string> saved_cursor(Database& db, const Path& file) {
  const bool has_position = definition_of(db, "_omnigraph_position").has_value();
  if (!has_position && !definition_of(db, "_omnigraph_tables")) return std::nullopt;
  if (!has_position || db.integer("SELECT count(*) FROM _omnigraph_position") != 1)
    throw damaged_position(file, "is missing");
  auto query = db.prepare("SELECT cursor FROM _omnigraph_position");
  query.step();
  return query.text(0);
}

class ReplicaSink final : public Sink {
 public:
  ReplicaSink(const Path& file, Filter filter, std::chrono::milliseconds patience)
      : filter_{std::move(filter)},
        place_{file, {}},
        db_{place_.path(), Database::Access::create, fmt::format("the replica '{}'", file.string()),
            patience} {
    if (db_.integer("PRAGMA application_id") == store::application_id) {
      throw Error{ErrorKind::bad_request, fmt::format("'{}' is an omnigraph store", file.string()),
                  "give the replica a file of its own"};
    }
    // In WAL mode queries and this writer never wait for each other. A user's own file keeps its
    // mode.
    if (db_.integer("PRAGMA page_count") == 0) db_.execute("PRAGMA journal_mode = WAL");
    db_.execute("PRAGMA synchronous = EXTRA; PRAGMA cache_size = -16384");
  }

  [[nodiscard]] std::uint64_t batch_size() const override { return whole_backlog; }

  [[nodiscard]] std::optional<std::string> position() override {
    auto cursor = saved_cursor(db_, place_.path());
    if (!cursor) return cursor;
    if (!definition_of(db_, "_omnigraph_tables"))
      throw damaged_position(place_.path(), "has lost its list of tables");
    for (const auto& [type, table] : owned_tables()) {
      if (definition_of(db_, table.name) == table.definition) continue;
      throw damaged_position(place_.path(),
                             fmt::format("is void: table '{}' was dropped or altered", table.name));
    }
    return cursor;
  }

  void begin_block(const Block& block) override {
    begin();
    if (block.snapshot || !catalog_ ||
        (block.catalog != catalog_ && block.catalog->source() != catalog_->source())) {
      arrange_tables(*block.catalog, block.snapshot);
    }
    catalog_ = block.catalog;
  }

  void change(const Change& change) override {
    const Type& type = *change.type;
    auto table = open_tables_.find(type.id);
    if (table == open_tables_.end()) {
      // A server's catalog may lag, and a filter may name a type as only a later schema does.
      if (!tables_.contains(key_of(type))) create_table(type);
      table = open_tables_.try_emplace(type.id, db_, tables_.at(key_of(type)).name, type).first;
    }
    table->second.apply(change);
  }

  void commit(const std::string& cursor) override {
    begin();
    // After the rows, since an index is cheaper to build than to fill.
    for (const std::string& statement : std::exchange(pending_indexes_, {})) db_.execute(statement);
    db_.run("DELETE FROM _omnigraph_position");
    db_.run("INSERT INTO _omnigraph_position VALUES (?1)", cursor);
    db_.run("COMMIT");
    in_transaction_ = false;
  }

  void abort() noexcept override {
    open_tables_.clear();
    pending_indexes_.clear();
    catalog_.reset();
    db_.rollback();
    in_transaction_ = false;
  }

 private:
  using TypeKey = std::pair<std::string, std::string>;
  struct Table {
    std::string name;
    std::string definition;
  };

  static TypeKey key_of(const Type& type) { return {std::string{name_of(type.kind)}, type.name}; }

  void begin() {
    if (in_transaction_) return;
    db_.run("BEGIN IMMEDIATE");
    in_transaction_ = true;
    db_.execute(bookkeeping);
  }

  std::map<TypeKey, Table> owned_tables() {
    std::map<TypeKey, Table> tables;
    for (auto row =
             db_.prepare("SELECT kind, type_name, table_name, definition FROM _omnigraph_tables");
         row.step();) {
      tables[{row.text(0), row.text(1)}] = {row.text(2), row.text(3)};
    }
    return tables;
  }

  // Leaves a table for each type in scope. One whose shape is unchanged stays, and with it the
  // user's indexes and triggers.
  void arrange_tables(const Catalog& catalog, bool rebuild) {
    open_tables_.clear();
    tables_ = owned_tables();
    std::map<TypeKey, const Type*> wanted;
    for (const Type* type : catalog.change_order()) {
      if (in_scope(catalog, *type) || (!rebuild && tables_.contains(key_of(*type))))
        wanted[key_of(*type)] = type;
    }
    std::erase_if(tables_, [&](const auto& entry) {
      const auto& [key, table] = entry;
      const bool ours = definition_of(db_, table.name) == table.definition;
      const bool stays = ours && wanted.contains(key) &&
                         table_definition(table.name, *wanted[key]) == table.definition;
      if (stays && rebuild) db_.execute("DELETE FROM " + sql_name(table.name));

      if (ours && !stays) drop_table(table.name, rebuild);
      if (!stays)
        db_.run("DELETE FROM _omnigraph_tables WHERE kind = ?1 AND type_name = ?2", key.first,
                key.second);
      return !stays;
    });
    for (const Type* type : catalog.change_order()) {
      if (wanted.contains(key_of(*type)) && !tables_.contains(key_of(*type))) create_table(*type);
    }
  }

  [[nodiscard]] bool in_scope(const Catalog& catalog, const Type& type) const {
    const Lineage& lineage = catalog.lineages().at(static_cast<std::size_t>(type.number));
    return filter_.admits(type.kind) &&
           (filter_.types.empty() || std::ranges::any_of(filter_.types, [&](const auto& name) {
              return lineage.had(name);
            }));
  }

  void drop_table(const std::string& name, bool rebuild) {
    // Only a server that shows nothing but its newest schema leads here without a baseline.
    if (!rebuild && db_.integer("SELECT 1 FROM " + sql_name(name)) != 0) {
      throw NeedsBaseline{
          {ErrorKind::conflict, fmt::format("the schema of table '{}' has changed", name)}};
    }
    std::erase_if(pending_indexes_, [&](const std::string& sql) {
      return sql.find(" ON " + sql_name(name)) != std::string::npos;
    });
    db_.execute("DROP TABLE " + sql_name(name));
  }

  void create_table(const Type& type) {
    std::set<std::string> taken;
    for (const auto& [key, table] : tables_) taken.insert(lowered(table.name));
    // SQLite keeps every name that starts with "sqlite_" for itself.
    const std::string name =
        claim_name((lowered(type.name).starts_with("sqlite_") ? "_" : "") + type.name, taken);
    if (definition_of(db_, name)) {
      throw Error{
          ErrorKind::bad_request,
          fmt::format("the replica has a table or view '{}' that omnigraph did not make", name),
          "rename or drop it, or give the replica a file of its own"};
    }
    const TypeKey key = key_of(type);
    const Table& table = tables_[key] = {name, table_definition(name, type)};
    db_.execute(table.definition);
    db_.run("INSERT INTO _omnigraph_tables VALUES (?1, ?2, ?3, ?4)", key.first, key.second, name,
            table.definition);
    if (type.kind != Kind::edge) return;
    for (const char* end : {"_from", "_to"}) {
      pending_indexes_.push_back(fmt::format(
          "CREATE INDEX {} ON {} ({})", sql_name("_omnigraph_" + name + end), sql_name(name), end));
    }
  }

  Filter filter_;
  LockedPath place_;
  Database db_;
  bool in_transaction_ = false;
  std::shared_ptr<const Catalog> catalog_;
  std::map<TypeKey, Table> tables_;
  std::map<std::string, ReplicaTable> open_tables_;
  std::vector<std::string> pending_indexes_;
};

}  // namespace

std::optional<std::string> read_replica_position(const Path& file) {
  Database db{file, Database::Access::read_write, fmt::format("the replica '{}'", file.string()),
              default_patience};
  return saved_cursor(db, file);
}

std::unique_ptr<Sink> make_replica_sink(const Path& file, const Filter& filter,
                                        std::chrono::milliseconds patience) {
  if (!filter.admits(Op::insert) || !filter.admits(Op::update) || !filter.admits(Op::remove) ||
      filter.principal) {
    throw Error{ErrorKind::usage,
                "a replica needs every change, so it takes neither --op nor --principal"};
  }
  return std::make_unique<ReplicaSink>(file, filter, patience);
}

}  // namespace omnigraph
