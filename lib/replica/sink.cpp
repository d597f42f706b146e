#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lib/replica/arrangement.hpp"
#include "lib/replica/columns.hpp"
#include "lib/replica/format_1.hpp"
#include "lib/replica/history_tables.hpp"
#include "omnigraph/consume.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::replica {
namespace {

/// A batch is one transaction: its steps, its rows, their versions and the position.
class ReplicaSink final : public Sink {
 public:
  ReplicaSink(ReplicaOptions options, std::unique_ptr<Replica> db)
      : options_{std::move(options)}, db_{std::move(db)} {}

  [[nodiscard]] std::uint64_t batch_size() const override { return whole_backlog; }

  [[nodiscard]] std::optional<std::string> position() override {
    forget_mapping();
    db_->refresh();
    seen_cursor_ = saved_cursor(*db_);
    if (!seen_cursor_) return std::nullopt;
    require_whole_mapping();
    if (options_.history && !mapping().keeps_history()) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("the replica '{}' was begun without --history", db_->label),
                  "run it once with --history --rebaseline, which fills it again from the oldest "
                  "readable commit"};
    }
    // Now, since a run that stops at a boundary commits nothing else.
    if (mapping().changed) save_mapping_alone(std::string{*seen_cursor_});
    return seen_cursor_;
  }

  [[nodiscard]] bool still_stands_at(const std::string& cursor) override {
    if (db_->refresh()) forget_mapping();
    return saved_cursor(*db_) == cursor;
  }

  [[nodiscard]] std::string prepare_baseline(FeedSource& source, const Scope& scope,
                                             const std::string& proposed) override {
    if (db_->refresh()) forget_mapping();
    seen_cursor_ = cursor_if_any(*db_);
    BaselinePlan plan = plan_baseline(*db_, mapping(), options_, source, scope, proposed);
    erasure_ = std::move(plan.erasure);
    return plan.commit;
  }

  void begin_block(const Block& block) override {
    begin();
    if (!block.snapshot) {
      require_whole_mapping();
      erasure_ = {};
      erasure_.add_drops_in(block);
    }
    erased_ = erased_ || erasure_.any();
    refilling_ = block.snapshot;
    with_history_ = options_.history || mapping().keeps_history();
    if (with_history_) stamp_block(block.cause.value_or(Commit{}));
    if (block.snapshot || block.catalog != catalog_) {
      adopt_format_1(*db_, mapping(), block);
      catalog_ = block.catalog;
      arrange(nullptr);
    }
    last_type_ = nullptr;
    rows_ = &db_->rows();
  }

  void change(const Change& change) override {
    if (change.type != last_type_) choose_tables(*change.type);
    rows_->write(target_, change.op, change.id, change.after, stamp_);
  }

  void end_block() override {
    db_->rows().end_block();
    if (refilling_) end_refill();
    arranged_.created.clear();
    for (const std::string& type_id : std::exchange(arranged_.revived, {})) {
      db_->rows().flush();
      align_versions(*db_, arranged_.targets.at(type_id), stamp_);
    }
    if (arranged_.commits != nullptr && !commit_row_.empty())
      db_->rows().write({arranged_.commits}, Op::insert, stamp_.commit_id, commit_row_, stamp_);
  }

  void commit(const std::string& cursor) override {
    begin();
    db_->rows().flush();
    if (mapping().changed) mapping().save(*db_);
    save_cursor(*db_, cursor);
    db_->commit();
    seen_cursor_ = cursor;
    in_transaction_ = false;
    if (std::exchange(erased_, false)) purge();
    if (const auto text = std::exchange(warning_, {})) warn(*text);
  }

  void abort() noexcept override {
    db_->rollback();
    in_transaction_ = erased_ = false;
    warning_.reset();
    forget_mapping();
  }

 private:
  void save_mapping_alone(const std::string& cursor) {
    try {
      commit(cursor);
    } catch (...) {
      abort();
      throw;
    }
  }

  void begin() {
    if (in_transaction_) return;
    db_->begin();
    in_transaction_ = true;
    // Behind a pooler no lock outlasts a transaction, so this is what keeps two consumers apart.
    if (cursor_if_any(*db_) == seen_cursor_) return;
    throw Error{ErrorKind::busy,
                fmt::format("the replica '{}' is in use by another consumer", db_->label),
                "try again when that run has ended"};
  }

  void stamp_block(const Commit& cause) {
    const bool goes_on = mapping().keeps_history() && !erasure_.everything;
    if (!goes_on) commit_rows_.emplace();
    if (!commit_rows_) commit_rows_.emplace(*db_);
    auto [stamp, image] = commit_rows_->next(*db_, cause, refilling_);
    stamp_ = std::move(stamp);
    commit_row_ = std::move(image);
    if (!refilling_ || !goes_on || commit_row_.empty()) return;
    warning_ = fmt::format(
        "the history tables lack the commits that this baseline stands for: versions that differ "
        "from it are closed at commit '{}'",
        stamp_.commit_id);
  }

  void purge() {
    try {
      db_->purge(mapping().tables);
    } catch (const Error& error) {
      warn(fmt::format(
          "erased values may be left in the replica's free space until you VACUUM it: {}",
          error.what()));
    }
  }

  Mapping& mapping() {
    if (mapping_) return *mapping_;
    mapping_ = Mapping::load(*db_);
    const bool stops = options_.filter.schema_changes != SchemaChanges::all;
    mapping_->changed |= std::exchange(mapping_->stops_at_boundaries, stops) != stops;
    return *mapping_;
  }

  void require_whole_mapping() {
    if (const auto& damage = mapping().damage) throw damaged_position(db_->label, *damage);
  }

  void forget_mapping() noexcept {
    db_->rows().forget_tables();
    arranged_ = {};
    refilled_.clear();
    commit_rows_.reset();
    catalog_.reset();
    mapping_.reset();
  }

  [[nodiscard]] bool in_scope(const Type& type) const {
    const Filter& filter = options_.filter;
    const Lineage& lineage = catalog_->lineage(type.number);
    // A former name counts only while no other type has it.
    const auto is_meant_by = [&](const std::string& name) {
      return lineage.had(name) && std::ranges::count(catalog_->meant_by(name), type.number) > 0;
    };
    return filter.admits(type.kind) &&
           (filter.types.empty() || std::ranges::any_of(filter.types, is_meant_by));
  }

  // Makes tables for the catalog's types that are in scope or, outside a refill, have one already.
  // `sent` is a change's type, which takes the place of the catalog's form of it.
  void arrange(const Type* sent) {
    std::set<std::string_view> mapped;
    for (const Table& table : mapping().tables) {
      if (table.role == Table::Role::current && (sent != nullptr || !refilling_))
        mapped.insert(table.type_id);
    }
    WantedTables wanted{
        .history = with_history_, .refill = refilling_, .erasure = std::exchange(erasure_, {})};
    for (const Type* type : catalog_->change_order()) {
      if ((sent == nullptr || sent->id != type->id) &&
          (in_scope(*type) || mapped.contains(type->id)))
        wanted.types.push_back(type);
    }
    if (sent != nullptr) wanted.types.push_back(sent);
    if (refilling_) db_->rows().flush();
    arrange_tables(*db_, mapping(), wanted, stamp_, arranged_);
    if (!refilling_) build_indexes();
  }

  [[nodiscard]] bool has_stand_in_ids() const {
    const auto& types = catalog_->change_order();
    return !types.empty() && types[0]->id == stand_in_id(types[0]->kind, types[0]->name);
  }

  void choose_tables(const Type& sent) {
    // Omnigraph's server gives a change its type's id, but not a baseline or a catalog.
    std::optional<Type> renamed;
    if (has_stand_in_ids()) renamed.emplace(sent).id = stand_in_id(sent.kind, sent.name);
    const Type& type = renamed ? *renamed : sent;
    auto found = arranged_.targets.find(type.id);
    // A filter may name a type as only a later schema does, and a server's catalog may lag.
    if (found == arranged_.targets.end() ||
        !has_shape_of(*found->second.table, type, Pairing::by_slot)) {
      arrange(&type);
      found = arranged_.targets.find(type.id);
    }
    target_ = found->second;
    last_type_ = &sent;
    if (!refilling_) return;
    begin_refill(*target_.table);
    target_.history = nullptr;
  }

  void begin_refill(const Table& table) {
    if (refilled_.insert(&table).second)
      db_->rows().begin_refill(table, arranged_.created.contains(&table));
  }

  void end_refill() {
    for (const auto& [id, target] : arranged_.targets) begin_refill(*target.table);
    refilled_.clear();
    db_->rows().flush();
    // After the rows, since an index is cheaper to build than to fill.
    build_indexes();
    mapping().damage.reset();
    arranged_.revived.clear();
    for (const auto& [id, target] : arranged_.targets) {
      if (target.history != nullptr) align_versions(*db_, target, stamp_);
    }
  }

  void build_indexes() {
    for (const std::string& sql : std::exchange(arranged_.missing_indexes, {})) db_->execute(sql);
  }

  ReplicaOptions options_;
  std::optional<Mapping> mapping_;  ///< Of the open transaction, or else of the last commit.
  std::unique_ptr<Replica> db_;
  bool in_transaction_ = false;
  std::optional<std::string> seen_cursor_;  ///< As last read or saved.
  std::optional<CommitRows> commit_rows_;
  std::optional<std::string> warning_;
  bool erased_ = false;  ///< In the open transaction.

  std::shared_ptr<const Catalog> catalog_;  ///< That the tables are arranged for.
  ArrangedTables arranged_;

  // Of the open block.
  Stamp stamp_;
  std::string commit_row_;
  Erasure erasure_;  ///< Until the tables are arranged.
  bool with_history_ = false;
  bool refilling_ = false;
  std::set<const Table*> refilled_;
  const Type* last_type_ = nullptr;
  TypeTables target_;
  RowWriter* rows_ = nullptr;
};

}  // namespace

std::unique_ptr<Sink> make_sink(const ReplicaOptions& options,
                                const std::function<std::unique_ptr<Replica>()>& open) {
  const Filter& filter = options.filter;
  if (!filter.admits(Op::insert) || !filter.admits(Op::update) || !filter.admits(Op::remove) ||
      filter.principal) {
    throw Error{ErrorKind::usage,
                "a replica needs every change, so it takes neither --op nor --principal"};
  }
  if (filter.narrows()) {
    throw Error{
        ErrorKind::usage,
        "a replica needs every change, so it takes no --where, --id, --property or --ignore",
        "choose its rows in SQL, with a view"};
  }
  return std::make_unique<ReplicaSink>(options, open());
}

}  // namespace omnigraph::replica
