#pragma once

#include <vector>

#include "lib/state/transaction.hpp"
#include "omnigraph/upkeep.hpp"
#include "store/commits.hpp"

namespace omnigraph {

/// What a cleanup is to leave of one commit.
struct CommitRetention {
  store::Seq seq = store::Seq::none;
  store::Seq parent = store::Seq::none;
  store::Seq merged = store::Seq::none;
  store::Retention was = store::Retention::changes;
  store::Retention becomes = store::Retention::record;
  bool has_before_images = false;
  store::Seq catalog = store::Seq::none;

  [[nodiscard]] bool reclaimed() const { return becomes != store::Retention::changes; }
  [[nodiscard]] bool newly_reclaimed() const {
    return reclaimed() && was == store::Retention::changes;
  }
};

/// What is to be left of every commit, under a request's limits.
class RetentionPlan {
 public:
  RetentionPlan(Reading& tx, const CleanupRequest& request);

  /// For each protected cursor, the commits that stay only for such cursors and that it has yet to
  /// read.
  std::vector<std::uint64_t> held_back;

  [[nodiscard]] const std::vector<CommitRetention>& commits() const { return commits_; }
  [[nodiscard]] CommitRetention& at(store::Seq seq) {
    return commits_.at(static_cast<std::size_t>(seq) - 1);
  }

  /// The commits whose states need versions from reclaimed commits. Every other readable state is
  /// one of these with retained commits on top.
  [[nodiscard]] std::vector<store::Seq> pinned();

 private:
  void keep(store::Seq seq, store::Retention retention);
  void keep_chain(store::Seq head, store::Seq after, std::uint64_t most);
  void keep_merge_bases(const std::vector<store::Seq>& heads);

  std::vector<CommitRetention> commits_;
};

}  // namespace omnigraph
