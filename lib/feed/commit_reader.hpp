#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "lib/feed/change.hpp"
#include "lib/feed/source.hpp"
#include "store/base/activity.hpp"
#include "store/commits.hpp"
#include "store/log.hpp"

namespace omnigraph {

/// A Filter with its names resolved. Throws for a name that no type ever had.
class Selection {
 public:
  Selection(Graph& graph, Filter filter);

  [[nodiscard]] bool has(const Type& type) const {
    return filter_.admits(type.kind) && (types_.empty() || types_.contains(type.number));
  }
  [[nodiscard]] bool has(Op op) const { return filter_.admits(op); }
  /// The selected types that have another name in `after` than in `before`.
  [[nodiscard]] std::vector<Rename> renames(const Catalog& before, const Catalog& after) const;

 private:
  Filter filter_;
  std::set<TypeNumber> types_;
};

/// What is left of a page.
class PageBudget {
 public:
  explicit PageBudget(Paging paging = {}) : paging_{paging} {}

  [[nodiscard]] bool fits(const Change& change) const;
  void spend(const Change& change);

 private:
  Paging paging_;
  std::uint64_t changes_ = 0;
  std::uint64_t bytes_ = 0;
};

[[nodiscard]] Error gap_at(const store::CommitRow& commit, std::string_view cursor = {});
[[nodiscard]] Error boundary_at(const store::CommitRow& commit);
/// Why `commit` has no diff, if it has none.
[[nodiscard]] std::optional<Error> unreadable(const store::CommitRow& commit);

/// Streams the selected changes of readable commits from the log, inside a transaction.
/// It jumps over the types that are not selected.
class CommitReader {
 public:
  CommitReader(Graph& graph, const Filter& filter);

  [[nodiscard]] Block block_of(const store::CommitRow& commit);

  /// Moves to the first selected change at or after `ordinal`. `commit` must outlive the reading.
  void open(const store::CommitRow& commit, std::uint32_t ordinal = 0);
  [[nodiscard]] bool can_start(const PageBudget& budget) const {
    return !ready_ || budget.fits(change_);
  }
  /// Sends the open commit as `block`. False if the budget ends first; `ordinal` is then the next.
  bool send(const Block& block, ChangeSink& sink, PageBudget& budget);
  [[nodiscard]] std::uint32_t ordinal() const { return static_cast<std::uint32_t>(next_ - 1); }

  /// Sends all of one commit.
  void send_whole(const store::CommitRow& commit, ChangeSink& sink);

 private:
  bool advance();
  bool enter_next_run();

  Graph& graph_;
  Selection selection_;
  std::optional<store::LogScan> scan_;
  std::shared_ptr<const Catalog> catalog_;
  const store::CommitRow* commit_ = nullptr;
  std::size_t next_run_ = 0;
  std::uint64_t run_end_ = 0;
  std::uint64_t next_ = 0;
  bool positioned_ = false;
  bool ready_ = false;
  Change change_;
  activity::Ticker ticker_;
};

}  // namespace omnigraph
