#pragma once

#include <memory>
#include <string>

#include "omnigraph/graph.hpp"
#include "omnigraph/schema.hpp"
#include "store/memos.hpp"
#include "store/queries.hpp"
#include "store/store.hpp"

namespace omnigraph {

/// One unchanging view of a graph. A function that takes one runs inside a transaction.
/// Made while the graph has one open, it joins that.
class Reading : public store::Queries {
 public:
  explicit Reading(Graph& graph);
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() { end(); }

  /// Throws if a file was replaced meanwhile, when what was read may be a mix of two states.
  /// Whoever hands out a cursor or a whole graph calls this last.
  void confirm() { graph_.store().require_in_place(); }
  /// The id of the root commit, which a copy of the store shares.
  [[nodiscard]] const std::string& identity();

  /// The catalog that commit `seq` set.
  [[nodiscard]] std::shared_ptr<const Catalog> catalog(store::Seq seq);
  /// That commit's id.
  [[nodiscard]] const std::string& catalog_id(store::Seq seq);
  [[nodiscard]] std::shared_ptr<const Catalog> catalog_of(const store::Branch& branch) {
    return catalog(commit_at(branch.head).catalog);
  }
  [[nodiscard]] std::shared_ptr<const Catalog> main_catalog() {
    return catalog(main_head().catalog);
  }

 private:
  friend class Writing;

  Reading(Graph& graph, store::Store& store) : Queries{store.db()}, graph_{graph}, store_{store} {}
  void end() noexcept;

  Graph& graph_;
  store::Store& store_;
  bool open_ = false;  ///< False once it has ended, and for one that joined another.
  std::pair<store::Seq, std::string> last_catalog_id_;
};

/// The write turn and its transaction, which may hold several commits. It rolls back unless it
/// is committed. No State or reader of the log may be alive when it ends.
class Writing : public Reading {
 public:
  explicit Writing(Graph& graph);
  ~Writing() { rollback(); }

  /// Returns once the writes are on disk. After `rollback` there are none.
  void commit();
  void rollback() noexcept;
  /// Keeps a small value outside the history: it is in no commit, and the same on every branch.
  void remember(std::string_view key, std::string_view value) { store::set_memo(db(), key, value); }
  /// Lets the disk begin on what a long write has spilled so far, which shortens the commit.
  void start_writeback() { store_.start_writeback(); }

  /// A part of the transaction that can fail alone. It is undone unless it is kept.
  class Attempt {
   public:
    explicit Attempt(Writing& tx) : tx_{tx} { tx_.store_.begin_attempt(); }
    Attempt(const Attempt&) = delete;
    Attempt& operator=(const Attempt&) = delete;
    ~Attempt();

    void keep();

   private:
    Writing& tx_;
    bool kept_ = false;
  };
};

}  // namespace omnigraph
