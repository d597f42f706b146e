#include <algorithm>

#include "lib/cursor/bookmark.hpp"
#include "lib/format/documents.hpp"
#include "lib/history/select.hpp"
#include "lib/state/ancestry.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/state/reclaimed_ids.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/feed.hpp"

namespace omnigraph {
namespace {

using store::CommitRow;

/// The commits that a LogRequest asks for.
class CommitList {
 public:
  CommitList(Reading& tx, const LogRequest& request)
      : tx_{tx},
        request_{request},
        since_{request.since ? parse_moment(*request.since) : INT64_MIN},
        // A time is given to the millisecond at best, and covers all of it.
        until_{request.until ? parse_moment(*request.until) + 999 : INT64_MAX} {
    if (!request.range) {
      head = tx.commit_at(branch_named(tx, request.branch).head);
      return;
    }
    const Range range = resolve_range(tx, *request.range, request.branch);
    if (range.from_base)
      throw Error{ErrorKind::bad_request, "a list of commits takes A..B, with two dots"};
    head = range.to;
    excluded = range.from;
  }

  CommitRow head;
  std::optional<CommitRow> excluded;  ///< What it reaches is left out of a range.

  /// After a scan. Cleanup keeps each commit's counts by type, but not whose changes they were.
  [[nodiscard]] bool is_complete() {
    if (request_.ids.empty()) return true;
    // What cleanup has left of each id answers faster than a scan. But that misses the merged
    // commits of a range, and would reveal commits that are not `visible`.
    if (!excluded && !request_.visible) return !has_traces_of_cleanup();
    bool complete = true;
    scan_all(head, [&](const CommitRow& commit) {
      complete = !commit.reclaimed() || !wants(commit, Match::any_id);
      return complete;
    });
    return complete;
  }

  /// Visits those from `newest` down, until `visit` returns false.
  void scan(const CommitRow& newest, const store::CommitVisitor& visit) {
    selection_ =
        look_up_on_branch(tx_, {.types = request_.types, .ids = request_.ids}, head.catalog).take();
    const auto offer = [&](const CommitRow& commit) {
      return !wants(commit, Match::own_ids) || visit(commit);
    };
    if (excluded || request_.ids.empty()) {
      scan_all(newest, offer);
      return;
    }
    for (const store::Seq seq : commits_of_ids(newest)) {
      if (!offer(tx_.commit_at(seq))) break;
    }
  }

 private:
  enum class Match : std::uint8_t { own_ids, any_id };

  void scan_all(const CommitRow& newest, const store::CommitVisitor& visit) {
    if (!excluded) {
      tx_.scan_chain_backwards(tx_.view_of(newest), visit);
      return;
    }
    for (const store::Seq seq : commits_between(tx_, excluded->seq, head.seq)) {
      if (seq <= newest.seq && !visit(tx_.commit_at(seq))) break;
    }
  }

  bool wants(const CommitRow& commit, Match match) {
    return commit.created_at >= since_ && commit.created_at <= until_ &&
           (!request_.actor || commit.actor == request_.actor) && touches(commit, match) &&
           (!request_.visible || request_.visible(commit));
  }

  bool touches(const CommitRow& commit, Match match) {
    if (request_.types.empty() && request_.ids.empty()) return true;
    const auto catalog = tx_.catalog(commit.catalog);
    return std::ranges::any_of(commit.runs, [&](const store::Run& run) {
      const Type& type = catalog->at(run.type);
      return selection_.has(type) &&
             (request_.ids.empty() || match == Match::any_id ||
              std::ranges::any_of(selection_.ids_of(type), [&](const std::string& id) {
                return tx_.find_version(type.number, id, commit.seq).has_value();
              }));
    });
  }

  bool has_traces_of_cleanup() {
    const auto catalog = tx_.catalog(head.catalog);
    for (std::uint32_t number = 0; number < catalog->lineages().size(); ++number) {
      const ReclaimedIds forgotten{tx_, TypeNumber{number}};
      if (std::ranges::any_of(selection_.ids_of({.key = catalog->lineages()[number].key}),
                              [&](const std::string& id) { return forgotten.may_have(id); })) {
        return true;
      }
    }
    return std::ranges::any_of(commits_of_ids(head),
                               [&](store::Seq seq) { return tx_.commit_at(seq).reclaimed(); });
  }

  // From the version index, so that the cost follows the answer. It may name too many.
  std::set<store::Seq, std::greater<>> commits_of_ids(const CommitRow& newest) {
    std::set<store::Seq, std::greater<>> commits;
    const store::View view = tx_.view_of(newest);
    const auto catalog = tx_.catalog(newest.catalog);
    for (std::uint32_t number = 0; number < catalog->lineages().size(); ++number) {
      for (const std::string& id : selection_.ids_of({.key = catalog->lineages()[number].key})) {
        tx_.scan_versions_of(view, TypeNumber{number}, id, [&](const store::Version& version) {
          commits.insert(store::seq_of(version.position));
          return true;
        });
      }
    }
    return commits;
  }

  Reading& tx_;
  const LogRequest& request_;
  std::int64_t since_;
  std::int64_t until_;
  Selection selection_;
};

Bookmark list_bookmark(Reading& tx, const LogRequest& request) {
  std::string conditions;
  for (const auto& text : {request.range, request.since, request.until, request.actor})
    append_netstring(conditions, text.value_or(""));
  return Bookmark::bound_to(Bookmark::Use::list_page, tx.identity(),
                            {.types = request.types, .ids = request.ids, .where = conditions},
                            branch_named(tx, request.branch));
}

}  // namespace

void warn_of_incomplete_list() {
  warn("cleanup has reclaimed commits, so some that touched this id may be missing");
}

void write_commit_list(JsonOut& json, FeedSource& source, const LogRequest& request) {
  json.key("commits").begin_array();
  source.list_commits(request, [&](const Commit& commit) {
    write_listed_commit(json, commit, request.with_counts);
  });
  json.end_array();
}

void write_commit_page(JsonOut& json, const CommitPage& page, bool with_counts) {
  json.key("commits").begin_array();
  for (const Commit& commit : page.commits) write_listed_commit(json, commit, with_counts);
  json.end_array();
  if (!page.head_commit_id.empty()) json.field("head_commit_id", page.head_commit_id);
  if (!page.complete) json.field("complete", false);
  json.field_if("next_page_token", page.next_page_token);
}

void LocalSource::list_commits(const LogRequest& request,
                               const std::function<void(const Commit&)>& visit) {
  Reading tx{graph_};
  CommitList list{tx, request};
  std::uint64_t left = request.limit.value_or(UINT64_MAX);
  list.scan(list.head, [&](const CommitRow& commit) {
    if (left == 0) return false;
    visit(commit);
    return --left > 0;
  });
  if (!list.is_complete()) warn_of_incomplete_list();
}

CommitPage LocalSource::commit_page(const LogRequest& request) {
  if (request.limit == 0U) throw Error{ErrorKind::bad_request, "the limit must be at least 1"};
  Reading tx{graph_};
  CommitList list{tx, request};
  Bookmark mark = list_bookmark(tx, request);
  CommitRow newest = list.head;
  if (request.page_token) {
    const Bookmark given = Bookmark::decode(*request.page_token, mark.use);
    if (given.graph == mark.graph && given.types != mark.types)
      throw rejected("it was made with other filters", "pass the flags that it was made with");
    given.require_scope_of(mark);
    list.head = marked_commit(tx, given.head);
    if (list.excluded) list.excluded = marked_commit(tx, given.rest);
    newest = marked_commit(tx, given.commit);
  }
  CommitPage page{.head_commit_id = list.head.id};
  list.scan(newest, [&](const CommitRow& commit) {
    if (page.commits.size() < request.limit.value_or(default_page_size)) {
      page.commits.push_back(commit);
      return true;
    }
    mark.commit = commit.id;
    mark.head = list.head.id;
    mark.rest = list.excluded ? list.excluded->id : "";
    page.next_page_token = mark.encode();
    return false;
  });
  page.complete = list.is_complete();
  return page;
}

}  // namespace omnigraph
