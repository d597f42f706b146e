#include "lib/feed/source.hpp"

#include <fmt/core.h>

#include <tuple>

#include "lib/feed/bookmark.hpp"
#include "lib/feed/commit_reader.hpp"
#include "lib/format/export_lines.hpp"
#include "lib/history/ancestry.hpp"
#include "lib/history/names.hpp"
#include "lib/history/state.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/text/time.hpp"
#include "store/store.hpp"

namespace omnigraph {

Start Start::parse(std::string_view text) {
  constexpr std::string_view after = "after:";
  if (text == "now") return {From::now, {}};
  if (text == "beginning") return {From::beginning, {}};
  if (text.starts_with(after) && text != after) {
    return {From::after_commit, std::string{text.substr(after.size())}};
  }
  throw Error{ErrorKind::bad_request,
              fmt::format("invalid start '{}'; expected now, beginning or after:COMMIT", text)};
}

void Paging::check() const {
  if (limit == 0) throw Error{ErrorKind::bad_request, "the limit must be at least 1"};
  if (limit > max_page_size) {
    throw over_limit("commit_changes_page_changes", max_page_size, limit,
                     "the limit is the size of a page, not a total; leave it out");
  }
}

std::optional<std::string> LocalSource::commit_changes(const CommitRequest& request,
                                                       ChangeSink& sink) {
  request.paging.check();
  const store::Reading reading{graph_.store()};
  const store::CommitRow commit = resolve_commit(graph_, request.commit, request.branch);
  if (!request.filter.admits(commit.actor)) throw commit_not_found(request.commit);
  CommitReader reader{graph_, request.filter};

  Bookmark mark = Bookmark::bound_to(Bookmark::Use::commit_page, graph_.identity(), request.filter);
  mark.commit = commit.id;
  if (request.page_token) {
    const Bookmark given = Bookmark::decode(*request.page_token, mark.use);
    given.require_scope_of(mark);
    if (given.commit != commit.id)
      throw rejected("the page token belongs to commit " + given.commit);
    mark.ordinal = given.ordinal;
  }
  if (const auto error = unreadable(commit)) throw Error{*error};

  PageBudget budget{{request.paging.limit, request.paging.one_page || request.page_token}};
  reader.open(commit, mark.ordinal);
  if (reader.send(reader.block_of(commit), sink, budget)) return std::nullopt;
  mark.ordinal = reader.ordinal();
  return mark.encode();
}

void LocalSource::check_snapshot(const Scope& scope) {
  if (scope.filter.principal) {
    throw Error{ErrorKind::forbidden,
                "a baseline shows everyone's data, so no principal may take one",
                "start from now, beginning or after:COMMIT instead"};
  }
  std::ignore = branch_named(graph_, scope.branch);
  std::ignore = Selection{graph_, scope.filter};
}

Baseline LocalSource::snapshot(const Scope& scope, ChangeSink& sink) {
  const store::Reading reading{graph_.store()};
  check_snapshot(scope);
  const store::Branch branch = branch_named(graph_, scope.branch);
  const Selection selection{graph_, scope.filter};
  const store::CommitRow head = store::commit_at(graph_.db(), branch.head);
  State state{graph_, head};
  sink.begin_block({.cause = head, .snapshot = true, .catalog = state.shared_catalog()});
  activity::begin("reading entities");
  for (const Type* type : state.catalog().export_order()) {
    if (selection.has(*type)) state.send_all(*type, Op::insert, sink);
  }
  sink.end_block();
  Bookmark cursor =
      Bookmark::bound_to(Bookmark::Use::cursor, graph_.identity(), scope.filter, branch);
  cursor.commit = head.id;
  return {head.id, cursor.encode()};
}

Baseline LocalSource::write_snapshot(const Scope& scope, Output& out) {
  ExportLines lines{out};
  return snapshot(scope, lines);
}

void LocalSource::list_commits(const LogRequest& request,
                               const std::function<void(const Commit&)>& visit) {
  const std::int64_t since = request.since ? parse_moment(*request.since) : INT64_MIN;
  std::uint64_t left = request.limit.value_or(UINT64_MAX);
  const auto offer = [&](const store::CommitRow& commit) {
    if (left > 0 && commit.created_at >= since &&
        (!request.actor || commit.actor == request.actor) &&
        (!request.visible || request.visible(commit))) {
      visit(commit);
      --left;
    }
    return left > 0;
  };
  const store::Reading reading{graph_.store()};
  store::Database& db = graph_.db();
  if (!request.range) {
    const store::CommitRow head = store::commit_at(db, branch_named(graph_, request.branch).head);
    store::scan_chain_backwards(db, store::view_of(db, head), offer);
    return;
  }
  const Range range = resolve_range(graph_, *request.range, request.branch);
  if (range.from_base) {
    throw Error{ErrorKind::bad_request, "a list of commits takes A..B, with two dots"};
  }
  for (const store::Seq seq : commits_between(db, range.from.seq, range.to.seq)) {
    if (!offer(store::commit_at(db, seq))) break;
  }
}

Commit LocalSource::find_commit(const std::string& name, const std::string& branch) {
  const store::Reading reading{graph_.store()};
  return resolve_commit(graph_, name, branch);
}

void LocalSource::protect_own_files(const Path& path) {
  refuse_overlap(path, graph_.store().path(), "the store");
}

}  // namespace omnigraph
