#pragma once

#include <deque>

#include "lib/cursor/paging.hpp"
#include "lib/state/selection.hpp"
#include "lib/state/transaction.hpp"
#include "omnigraph/error.hpp"
#include "store/log.hpp"

namespace omnigraph {

/// Streams the selected changes of readable commits from the log.
/// It jumps over the types and ids that are not selected.
class CommitReader {
 public:
  explicit CommitReader(Reading& tx, Selection selection = {})
      : tx_{tx}, selection_{std::move(selection)}, scan_{tx.log_scan()} {}

  [[nodiscard]] Block block_of(const store::CommitRow& commit);

  /// Moves to the first selected change at or after `ordinal`. `commit` must outlive the reading.
  void open(const store::CommitRow& commit, std::uint32_t ordinal = 0);
  void open_without_changes() {
    ready_ = false;
    first_page_ = true;
  }
  [[nodiscard]] bool can_start(const PageBudget& budget) const {
    return !ready_ || budget.fits(change_);
  }
  /// Sends the open commit as `block`, whose steps go on its first page only.
  /// False if the budget ends first; `ordinal` is then the next.
  bool send(Block block, ChangeSink& sink, PageBudget& budget);
  [[nodiscard]] std::uint32_t ordinal() const { return static_cast<std::uint32_t>(next_ - 1); }

  /// For a reader that pulls: the change that is next, or null at the commit's end.
  [[nodiscard]] const Change* current() const { return ready_ ? &change_ : nullptr; }
  void step() { ready_ = advance(); }

  /// Sends all of one commit.
  void send_whole(const store::CommitRow& commit, ChangeSink& sink);

 private:
  bool advance();
  bool enter_next_run();
  void skip_to_wanted_id();

  Reading& tx_;
  Selection selection_;
  store::LogScan scan_;
  std::shared_ptr<const Catalog> catalog_;
  const store::CommitRow* commit_ = nullptr;
  std::size_t next_run_ = 0;
  std::uint64_t run_end_ = 0;
  std::uint64_t next_ = 0;
  std::deque<std::uint32_t> wanted_;  ///< Under a filter on ids, their ordinals in this run.
  bool first_page_ = true;
  bool ready_ = false;
  Change change_;
  activity::Ticker ticker_;
};

}  // namespace omnigraph
