#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "lib/cursor/bookmark.hpp"
#include "lib/cursor/commit_reader.hpp"
#include "lib/cursor/paging.hpp"
#include "lib/history/select.hpp"
#include "lib/state/authorship.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "omnigraph/feed.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

using store::CommitRow;
using From = Start::From;

constexpr std::uint64_t commits_per_page = 128;
constexpr std::chrono::milliseconds recheck_interval{25};

/// One poll, inside one read transaction.
class Poll {
 public:
  Poll(Reading& tx, const PollRequest& request, ChangeSink& sink)
      : tx_{tx},
        request_{request},
        sink_{sink},
        budget_{request.paging},
        commits_left_{std::min(request.max_commits.value_or(UINT64_MAX),
                               request.paging.one_page ? commits_per_page : UINT64_MAX)} {}

  PollResult run() {
    find_start();

    CommitReader reader{tx_, std::move(selection_)};
    activity::begin("reading changes");
    tx_.scan_chain(view_, after_, [&](const CommitRow& commit) { return visit(reader, commit); });
    tx_.confirm();
    if (!result_.next_page_token) result_.cursor = cursor();
    result_.caught_up = after_ == head_.seq;
    return result_;
  }

  [[nodiscard]] bool sent_blocks() const { return sent_blocks_; }
  [[nodiscard]] const store::Branch& branch() const { return branch_; }

 private:
  void find_start() {
    const Start& start = request_.start;
    const auto use =
        start.from == From::page_token ? Bookmark::Use::feed_page : Bookmark::Use::cursor;
    std::optional<Bookmark> given;
    if (start.from >= From::cursor) given = Bookmark::decode(start.value, use);
    if (given) require_own_graph(tx_, *given);

    branch_ = branch_named(tx_, request_.scope.branch);
    mark_ = Bookmark::bound_to(use, tx_.identity(), request_.scope.filter, branch_);
    set_head(tx_.commit_at(branch_.head));
    FilterLookup lookup = look_up_on_branch(tx_, request_.scope.filter, head_.catalog);
    if (lookup.refusal && !request_.scope.filter.where) throw Error{*lookup.refusal};
    selection_ = std::move(lookup.selection);
    misfit_ = std::move(lookup.refusal);
    if (given) {
      given->require_scope_of(mark_);
      if (use == Bookmark::Use::feed_page) set_head(marked_commit(tx_, given->head, &view_));
      ordinal_ = given->ordinal;
      mark_.rest = given->rest;
      pass(marked_commit(tx_, given->commit, &view_));
    } else if (start.from == From::after_commit) {
      pass(named_commit(start.value));
    } else {
      pass(start.from == From::now ? head_ : tx_.commit_at(store::Seq::root));
    }
    if (misfit_) select_up_to_step(*misfit_);
    std::set<TypeNumber> not_in_baseline;
    for (ByteReader in{mark_.rest}; !in.empty();)
      not_in_baseline.insert(static_cast<TypeNumber>(in.varint()));
    if (!not_in_baseline.empty())
      selection_.leave_out(not_in_baseline, *tx_.catalog(head_.catalog));
  }

  // For a --where that does not fit the head's schema. The poll still sends the commits before the
  // one that retypes or drops its property, and then fails.
  void select_up_to_step(Error& misfit) {
    const auto fits = [&](store::Seq catalog) {
      FilterLookup lookup = look_up(request_.scope.filter, *tx_.catalog(catalog));
      if (!lookup.refusal) selection_ = std::move(lookup.selection);
      return !lookup.refusal;
    };
    bool fitted = fits(tx_.commit_at(after_).catalog);
    tx_.scan_chain(view_, after_, [&](const CommitRow& commit) {
      if (!commit.changes_schema) return true;
      const bool fitted_before = std::exchange(fitted, fits(commit.catalog));
      if (fitted || !fitted_before) return true;
      misfit_from_ = commit.seq;
      misfit.hint = fmt::format(
          "it fits until commit {}; a cursor is bound to its filters, so go on with a corrected "
          "--where, no cursor, and --start after:{}",
          commit.id, commit.parent_id.value_or(""));
      return false;
    });
    if (misfit_from_ == store::Seq::none) throw Error{misfit};
  }

  void set_head(CommitRow head) {
    head_ = std::move(head);
    view_ = tx_.view_of(head_);
  }

  CommitRow named_commit(const std::string& name) {
    try {
      if (CommitRow commit = resolve_commit(tx_, name, branch_.name); view_.sees(commit))
        return commit;
    } catch (const Error& error) {
      if (error.kind != ErrorKind::not_found) throw;
      throw not_on_branch(name, branch_.name, error.hint);
    }
    throw not_on_branch(name, branch_.name);
  }

  void pass(const CommitRow& commit) {
    after_ = commit.seq;
    mark_.commit = commit.id;
  }

  [[nodiscard]] std::string cursor() const {
    Bookmark mark = mark_;
    mark.use = Bookmark::Use::cursor;
    return mark.encode();
  }

  [[nodiscard]] Error gap(const CommitRow& commit) const {
    const bool resumed = sent_blocks_ || request_.start.from >= From::cursor;
    // A principal takes no baseline, and is not shown others' commits.
    return gap_at(commit, resumed ? cursor() : "",
                  request_.scope.filter.principal ? "" : resume_point(tx_, view_, commit).id);
  }

  // Returns whether the poll goes on after `commit`.
  bool visit(CommitReader& reader, const CommitRow& commit) {
    const Filter& filter = request_.scope.filter;
    const bool hidden = filter.principal && !filter.admits(author_of(tx_, commit));
    Block block = reader.block_of(commit);
    std::optional<Error> obstacle =
        commit.seq == misfit_from_ ? misfit_ : boundary_at(tx_, commit, filter);
    // A change of shape or name concerns every reader, whoever made it.
    if (hidden && !obstacle && block.renamed_types.empty() && block.schema_changes.empty()) {
      pass(commit);
      return true;
    }
    if (commits_left_ == 0) return false;
    const bool steps_tell_all = hidden && !obstacle && !block.schema_changes.empty();
    if (commit.reclaimed() && !steps_tell_all) obstacle = gap(commit);
    if (obstacle) {
      if (!sent_blocks_) throw Error{*obstacle};
      result_.stopped_by = obstacle;
      return false;
    }
    if (hidden) {
      Commit nameless = commit;
      nameless.actor = nameless.message = std::nullopt;
      nameless.counts = {};
      block.cause = nameless;
    }
    hidden ? reader.open_without_changes() : reader.open(commit, std::exchange(ordinal_, 0));
    if (!reader.can_start(budget_)) return false;
    sent_blocks_ = true;
    --commits_left_;
    if (reader.send(std::move(block), sink_, budget_)) {
      pass(commit);
      return true;
    }
    Bookmark token = mark_;
    token.use = Bookmark::Use::feed_page;
    token.head = head_.id;
    token.ordinal = reader.ordinal();
    result_.next_page_token = token.encode();
    return false;
  }

  Reading& tx_;
  const PollRequest& request_;
  ChangeSink& sink_;

  Selection selection_;
  std::optional<Error> misfit_;
  store::Seq misfit_from_ = store::Seq::none;  ///< The commit at which the poll ends with it.
  PageBudget budget_;
  std::uint64_t commits_left_;

  store::Branch branch_;
  CommitRow head_;
  store::View view_;
  Bookmark mark_;
  store::Seq after_ = store::Seq::none;
  std::uint32_t ordinal_ = 0;
  bool sent_blocks_ = false;
  PollResult result_;
};

// False if the deadline or a stop comes first.
bool wait_for_change(Graph& graph, const store::Branch& seen,
                     std::chrono::steady_clock::time_point deadline,
                     const std::function<bool()>& keep_waiting) {
  while (std::chrono::steady_clock::now() < deadline && !activity::stop_requested() &&
         (!keep_waiting || keep_waiting())) {
    std::this_thread::sleep_for(recheck_interval);
    graph.refresh();
    const auto now = Reading{graph}.find_live_branch(seen.name);
    if (!now || now->lifetime != seen.lifetime || now->head != seen.head) return true;
  }
  return false;
}

}  // namespace

PollResult LocalSource::poll(const PollRequest& request, ChangeSink& sink) {
  request.paging.check();
  if (request.max_commits == 0U) {
    throw Error{ErrorKind::bad_request, "the maximum of commits must be at least 1"};
  }
  const auto deadline = std::chrono::steady_clock::now() + request.wait;
  for (PollRequest current = request;;) {
    std::optional<Reading> reading{std::in_place, graph_};
    std::optional<Poll> poll{std::in_place, *reading, current, sink};
    PollResult result = poll->run();
    if (poll->sent_blocks()) return result;
    const store::Branch seen = poll->branch();
    poll.reset();
    reading.reset();
    if (!wait_for_change(graph_, seen, deadline, request.keep_waiting)) return result;
    current.start = Start::at_cursor(result.cursor.value_or(""));
  }
}

}  // namespace omnigraph
