#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "omnigraph/change.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"
#include "omnigraph/format.hpp"
#include "omnigraph/graph.hpp"
#include "omnigraph/history.hpp"

/// Polls, the changes of a commit, and baselines.
namespace omnigraph {

/// What a cursor is bound to, besides its graph and its commit.
struct Scope {
  std::string branch{main_branch};
  Filter filter;
};

/// Where a poll begins.
struct Start {
  enum class From : std::uint8_t { now, beginning, after_commit, cursor, page_token };

  From from = From::now;
  std::string value;  ///< The commit's name, the cursor or the page token.

  /// Reads `now`, `beginning` or `after:COMMIT`.
  [[nodiscard]] static Start parse(std::string_view text);
  [[nodiscard]] static Start at_cursor(std::string cursor) {
    return {From::cursor, std::move(cursor)};
  }
};

struct PollRequest {
  Scope scope;
  Start start;
  Paging paging;
  std::optional<std::uint64_t> max_commits;
  /// A source that cannot keep to `max_commits` may then return a page more.
  bool max_commits_is_optional = false;
  std::chrono::milliseconds wait{0};   ///< How long to hold a poll that has nothing to return.
  std::function<bool()> keep_waiting;  ///< Asked often during a local wait; false ends it.
};

/// Exactly one of `cursor` and `next_page_token` is set. Only a single page can end in a token.
struct PollResult {
  std::optional<std::string> cursor;
  std::optional<std::string> next_page_token;
  bool caught_up = false;
  std::optional<Error> stopped_by;  ///< The error that polling `cursor` gives, if that is known.
};

struct CommitRequest {
  std::string commit;
  std::string branch{main_branch};  ///< What HEAD means in `commit`.
  Filter filter;
  Paging paging;
  std::optional<std::string> page_token;  ///< Implies one page.
};

struct LogRequest {
  std::string branch{main_branch};
  std::optional<std::string> range;  ///< `A..B`: every commit that B reaches and A does not.
  std::optional<std::string> since;  ///< A time or an age.
  std::optional<std::string> actor;
  std::optional<std::uint64_t> limit;
  bool with_counts = false;  ///< A remote source fills in `Commit::counts` only if asked.
  std::function<bool(const Commit&)> visible;  ///< A further condition, for a local source.
  std::optional<std::string> until;            ///< A time or an age; inclusive.
  std::set<std::string> types;  ///< Only the commits that changed an entity of these types,
  std::set<std::string> ids;    ///< and with one of these ids.
  std::optional<std::string> page_token;  ///< For `commit_page`.
};

/// Up to `LogRequest::limit` commits, newest first.
struct CommitPage {
  std::vector<Commit> commits;
  std::string head_commit_id;  ///< Later pages answer for the same head.
  std::optional<std::string> next_page_token;
  /// False if cleanup may have taken the trace of a wanted id from a commit.
  bool complete = true;
};

/// Warns that a list of commits is not `complete`.
void warn_of_incomplete_list();

struct Baseline {
  std::string snapshot_commit_id;
  std::string resume_cursor;
};

/// A graph's reading side, in this process or behind a server.
/// A call that throws returns no cursor, though its sink may have seen part of a block.
class FeedSource {
 public:
  FeedSource() = default;
  FeedSource(const FeedSource&) = delete;
  FeedSource& operator=(const FeedSource&) = delete;
  virtual ~FeedSource() = default;

  /// Sends one block per commit, oldest first, up to the head as it is when the poll begins.
  /// A gap, or a schema boundary that the filter does not follow, ends the poll, and throws if no
  /// block came before it. The obstacle of a gap has `resume_commit_id` where the source knows
  /// it: the first commit from there on whose graph is readable and whose next commit is too.
  virtual PollResult poll(const PollRequest& request, ChangeSink& sink) = 0;
  /// Sends one commit's block. Returns a token if one page was asked for and more remain.
  virtual std::optional<std::string> commit_changes(const CommitRequest& request,
                                                    ChangeSink& sink) = 0;
  /// As the function `diff_page` of a Graph.
  virtual std::optional<std::string> diff_page(const DiffRequest& request, ChangeSink& sink) = 0;

  /// Sends the entities at a commit of the branch as one block of inserts.
  virtual Baseline snapshot_at(const Scope& scope, const std::string& commit, ChangeSink& sink) = 0;
  Baseline snapshot(const Scope& scope, ChangeSink& sink) {
    return snapshot_at(scope, "HEAD", sink);
  }
  /// Writes them as export lines.
  virtual Baseline write_snapshot_at(const Scope& scope, const std::string& commit,
                                     Output& out) = 0;

  /// Newest first.
  virtual void list_commits(const LogRequest& request,
                            const std::function<void(const Commit&)>& visit) = 0;
  [[nodiscard]] virtual CommitPage commit_page(const LogRequest& request) = 0;
  [[nodiscard]] virtual Commit find_commit(const std::string& name, const std::string& branch) = 0;
  [[nodiscard]] virtual std::string merge_base(const std::string& source,
                                               const std::string& target) = 0;
  /// For the sink of a poll of `scope`: the cursor that stands just after a commit of the branch.
  /// Absent if the source cannot tell it.
  [[nodiscard]] virtual std::optional<std::string> cursor_after(const Scope& scope,
                                                                const std::string& commit_id) = 0;

  /// Throws if writing to `path` would harm this source's own files.
  virtual void protect_own_files(const Path& /*path*/) {}
  /// The widest mode for a new file that holds this source's data.
  [[nodiscard]] virtual mode_t file_mode() { return 0666; }
};

/// The feed of a store on this machine. The graph must outlive it.
class LocalSource : public FeedSource {
 public:
  explicit LocalSource(Graph& graph) : graph_{graph} {}

  PollResult poll(const PollRequest& request, ChangeSink& sink) override;
  std::optional<std::string> commit_changes(const CommitRequest& request,
                                            ChangeSink& sink) override;
  std::optional<std::string> diff_page(const DiffRequest& request, ChangeSink& sink) override;
  Baseline snapshot_at(const Scope& scope, const std::string& commit, ChangeSink& sink) override;
  Baseline write_snapshot_at(const Scope& scope, const std::string& commit, Output& out) override;
  void list_commits(const LogRequest& request,
                    const std::function<void(const Commit&)>& visit) override;
  CommitPage commit_page(const LogRequest& request) override;
  Commit find_commit(const std::string& name, const std::string& branch) override;
  std::string merge_base(const std::string& source, const std::string& target) override;
  std::optional<std::string> cursor_after(const Scope& scope,
                                          const std::string& commit_id) override;
  void protect_own_files(const Path& path) override;
  mode_t file_mode() override;

  /// Throws what a snapshot would throw before its first entity.
  void check_snapshot_at(const Scope& scope, const std::string& commit);

 private:
  Graph& graph_;
};

struct BaselineRequest {
  Scope scope;
  Path out;
  std::optional<Path> cursor_out;  ///< Also gets the bare cursor, after the snapshot.
  std::chrono::milliseconds patience = default_patience;  ///< For another run on the same path.
  std::optional<std::string> at;  ///< An earlier commit of the branch, in place of its head.
};

/// Durably replaces `request.out` with a snapshot. After any failure the file is whole: the old
/// one or the new. `announce` runs while the file is still locked, so what it prints is true.
Baseline install_baseline(FeedSource& source, const BaselineRequest& request,
                          const std::function<void(const Baseline&)>& announce = {});

/// `{"snapshot_commit_id": …, "resume_cursor": …}`
/// These write the members of an object that the caller has opened.
void write_baseline(JsonOut& json, const Baseline& baseline);
void write_commit_list(JsonOut& json, FeedSource& source, const LogRequest& request);
void write_commit_page(JsonOut& json, const CommitPage& page, bool with_counts);

}  // namespace omnigraph
