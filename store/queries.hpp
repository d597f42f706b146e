#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/branches.hpp"
#include "store/commits.hpp"
#include "store/index/versions.hpp"
#include "store/tags.hpp"

namespace omnigraph::store {

/// What every room may read of a store, inside a transaction. Each query is defined in the file of
/// its table. A scan ends when its `visit` returns false.
class Queries {
 public:
  explicit Queries(Database& db) : db_{db} {}

  /// Only for the rooms that keep the store's tables, which .ci/layers lists.
  [[nodiscard]] Database& db() { return db_; }

  [[nodiscard]] Branch branch_at(Lane lane);
  [[nodiscard]] std::optional<Branch> find_live_branch(std::string_view name);
  [[nodiscard]] std::optional<Branch> find_branch_by_lifetime(std::string_view lifetime);
  /// In name order.
  [[nodiscard]] std::vector<Branch> live_branches();
  /// Deleted ones too, in the order of their lanes.
  [[nodiscard]] std::vector<Branch> all_branches();

  [[nodiscard]] std::optional<TagRow> find_tag(std::string_view name);
  /// In name order.
  [[nodiscard]] std::vector<TagRow> all_tags();

  [[nodiscard]] CommitRow commit_at(Seq seq);
  [[nodiscard]] CommitRow main_head() { return commit_at(branch_at(Lane::main).head); }
  /// By its whole id.
  [[nodiscard]] std::optional<CommitRow> find_commit(std::string_view id);
  /// A few of the commits whose id starts or ends with `part`, which has six characters or more.
  [[nodiscard]] std::vector<CommitRow> commits_matching(std::string_view part);
  [[nodiscard]] Seq last_seq();
  [[nodiscard]] bool any_reclaimed();
  /// Of every branch, oldest first.
  void scan_all_commits(const std::function<void(const CommitRow&)>& visit);

  [[nodiscard]] View view_of(const CommitRow& commit);
  /// The commits of `view` that follow `after`, oldest first.
  void scan_chain(const View& view, Seq after, const CommitVisitor& visit);
  void scan_chain_backwards(const View& view, const CommitVisitor& visit);
  /// Requires that `view` has such a commit. A commit's version is its place on its chain.
  [[nodiscard]] CommitRow commit_with_version(const View& view, std::int64_t version);
  /// The least range that has every commit made from `earliest` to `latest`. A clock can go back,
  /// so it may have others too.
  [[nodiscard]] VersionRange versions_between_times(const View& view, std::int64_t earliest,
                                                    std::int64_t latest);
  /// The newest reclaimed commit of `view` that does not follow `last`.
  [[nodiscard]] std::optional<CommitRow> last_reclaimed_up_to(const View& view, Seq last);

  [[nodiscard]] CatalogRow catalog_at(Seq seq);
  [[nodiscard]] Seq last_catalog();

  [[nodiscard]] LogScan log_scan() { return LogScan{db_}; }
  [[nodiscard]] LogFetcher log_fetcher() { return LogFetcher{db_}; }
  /// This may unpack a chunk of the log. For many ids a VersionCursor is far cheaper.
  [[nodiscard]] std::optional<Version> find_version(TypeNumber type, std::string_view id, Seq seq);
  /// Those of one entity that `view` sees, newest first.
  void scan_versions_of(const View& view, TypeNumber type, std::string_view id,
                        const std::function<bool(const Version&)>& visit);

  /// Where there is none, these two give an empty event, whose `seq` is 0.
  [[nodiscard]] JournalEvent last_event();
  [[nodiscard]] JournalEvent event_at(std::int64_t seq);
  [[nodiscard]] JournalEvent event_of(const CommitRow& commit);
  /// Those after `since`, oldest first.
  void scan_events(std::int64_t since, const std::function<bool(const JournalEvent&)>& visit);

  /// The memo that was last stored under `key`.
  [[nodiscard]] std::optional<std::string> recall(std::string_view key);
  /// The keys and values of those whose key begins with `prefix`, in key order.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> recall_all(
      std::string_view prefix);

 private:
  Database& db_;
};

}  // namespace omnigraph::store
