#pragma once

#include <string>

#include "lib/client/served_catalogs.hpp"
#include "lib/client/transport.hpp"
#include "omnigraph/feed.hpp"

namespace omnigraph {

/// The feed of a graph on a server, ours or Omnigraph's.
class RemoteSource final : public FeedSource {
 public:
  explicit RemoteSource(const ClientSettings& settings)
      : transport_{settings}, catalogs_{transport_}, values_{settings.values} {}

  // remote_changes.cpp
  PollResult poll(const PollRequest& request, ChangeSink& sink) override;
  std::optional<std::string> commit_changes(const CommitRequest& request,
                                            ChangeSink& sink) override;
  std::optional<std::string> diff_page(const DiffRequest& request, ChangeSink& sink) override;

  // remote_baseline.cpp
  Baseline snapshot(const Scope& scope, ChangeSink& sink) override {
    return snapshot_at(scope, "HEAD", sink);
  }
  Baseline write_snapshot(const Scope& scope, Output& out) override {
    return write_snapshot_at(scope, "HEAD", out);
  }
  Baseline snapshot_at(const Scope& scope, const std::string& commit, ChangeSink& sink) override;
  Baseline write_snapshot_at(const Scope& scope, const std::string& commit, Output& out) override;

  // client.cpp
  void list_commits(const LogRequest& request,
                    const std::function<void(const Commit&)>& visit) override;
  CommitPage commit_page(const LogRequest& request) override;
  Commit find_commit(const std::string& name, const std::string& branch) override;
  std::string merge_base(const std::string& source, const std::string& target) override;
  std::shared_ptr<const Catalog> catalog() override { return catalogs_.at("").catalog; }

 private:
  /// The pages of one commit or one diff.
  struct BlockQuery {
    std::string route;
    QueryValues query;
    Filter filter;
    Paging paging;
    std::optional<std::string> token;
  };

  /// The parameters for `filter`, but for `schema_changes`.
  [[nodiscard]] static QueryValues query_for(const Filter& filter, const Paging& paging);
  static void add_branch(QueryValues& query, const std::string& branch);
  [[nodiscard]] static std::string commit_route(const std::string& name);

  void add_schema_changes(const Filter& filter, QueryValues& query, QueryValues& optional) const;
  std::string fetch_feed_page(const PollRequest& request, const Start& start,
                              std::uint64_t commits_left, bool may_wait);
  std::optional<std::string> read_block(BlockQuery block, ChangeSink& sink, Values values);
  std::optional<std::string> read_narrowed_block(BlockQuery block, ChangeSink& sink);
  CommitPage fetch_commits(const LogRequest& request);

  Transport transport_;
  ServedCatalogs catalogs_;
  Values values_;
};

}  // namespace omnigraph
