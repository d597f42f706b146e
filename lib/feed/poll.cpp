#include <algorithm>
#include <thread>
#include <utility>

#include "lib/feed/bookmark.hpp"
#include "lib/feed/commit_reader.hpp"
#include "lib/feed/source.hpp"
#include "lib/history/names.hpp"
#include "store/store.hpp"

namespace omnigraph {
namespace {

using store::CommitRow;
using From = Start::From;

constexpr std::uint64_t commits_per_page = 128;
constexpr std::chrono::milliseconds recheck_interval{25};

/// One poll, inside one read transaction.
class Poll {
 public:
  Poll(Graph& graph, const PollRequest& request, ChangeSink& sink)
      : graph_{graph},
        request_{request},
        sink_{sink},
        reader_{graph, request.scope.filter},
        budget_{request.paging},
        commits_left_{std::min(request.max_commits.value_or(UINT64_MAX),
                               request.paging.one_page ? commits_per_page : UINT64_MAX)} {}

  PollResult run() {
    find_start();

    activity::begin("reading changes");
    store::scan_chain(graph_.db(), view_, after_,
                      [&](const CommitRow& commit) { return visit(commit); });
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

    branch_ = branch_named(graph_, request_.scope.branch);
    mark_ = Bookmark::bound_to(use, graph_.identity(), request_.scope.filter, branch_);
    set_head(store::commit_at(graph_.db(), branch_.head));
    if (given) {
      given->require_scope_of(mark_);
      if (use == Bookmark::Use::feed_page) set_head(marked_commit(graph_, given->head, view_));
      ordinal_ = given->ordinal;
      pass(marked_commit(graph_, given->commit, view_));
    } else if (start.from == From::after_commit) {
      pass(named_commit(start.value));
    } else {
      pass(start.from == From::now ? head_ : store::commit_at(graph_.db(), store::Seq::root));
    }
  }

  void set_head(CommitRow head) {
    head_ = std::move(head);
    view_ = store::view_of(graph_.db(), head_);
  }

  CommitRow named_commit(const std::string& name) {
    try {
      if (CommitRow commit = resolve_commit(graph_, name, branch_.name); view_.sees(commit))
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

  bool visit(const CommitRow& commit) {
    Block block = reader_.block_of(commit);
    if (!request_.scope.filter.admits(commit.actor)) {
      // A change of shape or name concerns every reader, whoever made it.
      if (!commit.boundary && block.renamed_types.empty()) {
        pass(commit);
        return true;
      }
      block.cause->actor.reset();  // NOLINT(bugprone-unchecked-optional-access): set by block_of.
    }
    if (commits_left_ == 0) return false;
    if (commit.reclaimed() || commit.boundary) {
      const bool resumed = sent_blocks_ || request_.start.from >= From::cursor;
      const Error error =
          commit.reclaimed() ? gap_at(commit, resumed ? cursor() : "") : boundary_at(commit);
      if (!sent_blocks_) throw Error{error};
      result_.stopped_by = error;
      return false;
    }

    reader_.open(commit, std::exchange(ordinal_, 0));
    if (!reader_.can_start(budget_)) return false;
    sent_blocks_ = true;
    --commits_left_;
    if (reader_.send(block, sink_, budget_)) {
      pass(commit);
      return true;
    }
    Bookmark token = mark_;
    token.use = Bookmark::Use::feed_page;
    token.head = head_.id;
    token.ordinal = reader_.ordinal();
    result_.next_page_token = token.encode();
    return false;
  }

  Graph& graph_;
  const PollRequest& request_;
  ChangeSink& sink_;
  CommitReader reader_;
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
    if (graph.store().replaced()) return true;
    const auto now = store::find_live_branch(graph.db(), seen.name);
    if (!now || now->lane != seen.lane || now->head != seen.head) return true;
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
    graph_.refresh();
    std::optional<store::Reading> reading{std::in_place, graph_.store()};
    std::optional<Poll> poll{std::in_place, graph_, current, sink};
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
