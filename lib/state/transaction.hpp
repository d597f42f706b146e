#pragma once

#include <memory>
#include <string>

#include "omnigraph/graph.hpp"
#include "omnigraph/schema.hpp"
#include "store/branches.hpp"
#include "store/chain_search.hpp"
#include "store/commits.hpp"
#include "store/connection/transaction.hpp"
#include "store/index/versions.hpp"
#include "store/memos.hpp"

namespace omnigraph {

/// One unchanging view of a graph. A function that takes one runs inside a transaction.
/// Made while the graph has one open, it joins that.
class Reading {
 public:
  explicit Reading(Graph& graph) : Reading{graph, store::Transaction::Mode::read} {}

  /// Only for the rooms that keep the store's tables, which .ci/layers lists.
  [[nodiscard]] store::Database& db() { return db_; }
  /// Throws if a file was replaced meanwhile, when what was read may be a mix of two states.
  /// Whoever hands out a cursor or a whole graph calls this last.
  void confirm() { graph_.store().require_in_place(); }
  /// The id of the root commit, which a copy of the store shares.
  [[nodiscard]] const std::string& identity();

  // All that the other rooms read of the store. Each is described with its namesake in store/.
  [[nodiscard]] store::CommitRow commit_at(store::Seq seq) { return store::commit_at(db(), seq); }
  [[nodiscard]] store::View view_of(const store::CommitRow& commit) {
    return store::view_of(db(), commit);
  }
  [[nodiscard]] std::optional<store::CommitRow> find_commit(std::string_view id) {
    return store::find_commit(db(), id);
  }
  [[nodiscard]] store::Branch branch_at(store::Lane lane) { return store::branch_at(db(), lane); }
  [[nodiscard]] std::optional<store::Branch> find_live_branch(std::string_view name) {
    return store::find_live_branch(db(), name);
  }
  [[nodiscard]] std::optional<store::Branch> find_branch_by_lifetime(std::string_view lifetime) {
    return store::find_branch_by_lifetime(db(), lifetime);
  }
  void scan_chain(const store::View& view, store::Seq after, const store::CommitVisitor& visit) {
    store::scan_chain(db(), view, after, visit);
  }
  void scan_chain_backwards(const store::View& view, const store::CommitVisitor& visit) {
    store::scan_chain_backwards(db(), view, visit);
  }
  [[nodiscard]] store::CommitRow commit_with_version(const store::View& view,
                                                     std::int64_t version) {
    return store::commit_with_version(db(), view, version);
  }
  [[nodiscard]] store::VersionRange versions_between_times(const store::View& view,
                                                           std::int64_t earliest,
                                                           std::int64_t latest) {
    return store::versions_between_times(db(), view, earliest, latest);
  }
  [[nodiscard]] std::optional<store::CommitRow> last_reclaimed_up_to(const store::View& view,
                                                                     store::Seq last) {
    return store::last_reclaimed_up_to(db(), view, last);
  }
  [[nodiscard]] std::optional<store::Version> find_version(TypeNumber type, std::string_view id,
                                                           store::Seq seq) {
    return store::find_version(db(), type, id, seq);
  }
  void scan_versions_of(const store::View& view, TypeNumber type, std::string_view id,
                        const std::function<bool(const store::Version&)>& visit) {
    store::scan_versions_of(db(), view, type, id, visit);
  }
  [[nodiscard]] store::LogScan log_scan() { return store::LogScan{db()}; }
  [[nodiscard]] store::LogFetcher log_fetcher() { return store::LogFetcher{db()}; }

  /// The catalog that commit `seq` set.
  [[nodiscard]] std::shared_ptr<const Catalog> catalog(store::Seq seq);
  /// That commit's id.
  [[nodiscard]] const std::string& catalog_id(store::Seq seq);
  [[nodiscard]] std::shared_ptr<const Catalog> catalog_of(const store::Branch& branch) {
    return catalog(commit_at(branch.head).catalog);
  }
  [[nodiscard]] std::shared_ptr<const Catalog> main_catalog() {
    return catalog_of(branch_at(store::Lane::main));
  }

  /// What `Writing::remember` last stored under `key`.
  [[nodiscard]] std::optional<std::string> recall(std::string_view key) {
    return store::find_memo(db(), key);
  }

 protected:
  Reading(Graph& graph, store::Transaction::Mode mode)
      : graph_{graph},
        transaction_{mode == store::Transaction::Mode::read ? graph.current_store() : graph.store(),
                     mode},
        db_{graph.store().db()} {}

  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] store::Transaction& transaction() { return transaction_; }

 private:
  Graph& graph_;
  store::Transaction transaction_;
  store::Database& db_;
  std::pair<store::Seq, std::string> last_catalog_id_;
};

/// The write turn and its transaction, which may hold several commits. It rolls back unless it
/// is committed. No State or reader of the log may be alive when it ends.
class Writing : public Reading {
 public:
  explicit Writing(Graph& graph) : Reading{graph, store::Transaction::Mode::write} {}
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;
  ~Writing() { rollback(); }

  /// Returns once the writes are on disk. After `rollback` there are none.
  void commit();
  void rollback() noexcept;
  /// Keeps a small value outside the history: it is in no commit, and the same on every branch.
  void remember(std::string_view key, std::string_view value) { store::set_memo(db(), key, value); }
  /// Lets the disk begin on what a long write has spilled so far, which shortens the commit.
  void start_writeback() { transaction().start_writeback(); }

  /// A part of the transaction that can fail alone. It is undone unless it is kept.
  class Attempt {
   public:
    explicit Attempt(Writing& tx) : tx_{tx}, savepoint_{tx.db()} {}
    Attempt(const Attempt&) = delete;
    Attempt& operator=(const Attempt&) = delete;
    ~Attempt();

    void keep() { savepoint_.release(); }

   private:
    Writing& tx_;
    store::Savepoint savepoint_;
  };

 private:
  bool committed_ = false;
  bool undone_ = false;
};

}  // namespace omnigraph
