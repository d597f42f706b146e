#include "lib/consume/batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lib/state/boundary.hpp"

namespace omnigraph {
namespace {

using Outcome = BatchResult::Outcome;

/// Ends a poll early, for a reason that is no error.
struct EndOfBatch : std::exception {
  explicit EndOfBatch(Outcome why) : outcome{why} {}
  Outcome outcome;
};

struct BatchAttempt : BatchResult {
  std::uint64_t sound_blocks = 0;  ///< So many, from the first, are worth an attempt of their own.
  std::uint64_t new_blocks = 0;    ///< How many came whole, and were no repeats.
  bool culprit_known = true;       ///< Whether the block after the sound ones is the one at fault.
};

/// Passes the blocks of one poll to the sink, less those that it has had.
class Batch : public ChangeSink {
 public:
  Batch(FeedSource& source, const PollRequest& request, Sink& sink, SinkProgress& progress)
      : source_{source}, request_{request}, sink_{sink}, progress_{progress} {}

  BatchAttempt run() {
    try {
      finish(source_.poll(request_, *this));
      return {{}, 0, new_blocks_};
    } catch (const std::exception&) {
      sink_.abort();
      progress_.delivered.forget_last(remembered_);
      return ended_early();
    }
  }

  void begin_block(const Block& block) override {
    const Commit& cause = block.cause.value();  // NOLINT(bugprone-unchecked-optional-access)
    repeated_ = !progress_.delivered.add(cause.id);
    if (repeated_) return;
    last_commit_ = cause.id;
    ++remembered_;
    check_position();
    refuse_renames(block, cause);
    if (progress_.next.from < Start::From::cursor && new_blocks_ == 0) save_start(cause);
    has_steps_ = has_steps_ || !block.schema_changes.empty();
    in_sink([&] {
      if (new_blocks_ > 0 && sink_.begins_batch_at(block)) throw EndOfBatch{Outcome::too_long};
      sink_.begin_block(block);
    });
  }

  void change(const Change& change) override {
    if (repeated_) return;
    ++changes_;
    in_sink([&] { sink_.change(change); });
  }

  void end_block() override {
    if (!repeated_) in_sink([&] { sink_.end_block(); });
    new_blocks_ += repeated_ ? 0 : 1;
    ++whole_blocks_;
  }

 private:
  // So that an exception of the sink's is told from one of the source's.
  template <class Action>
  void in_sink(Action action) {
    in_sink_ = true;
    action();
    in_sink_ = false;
  }

  // Once, and as late as can be: a poll may have waited for its first block.
  void check_position() {
    if (std::exchange(position_checked_, true) || progress_.saved.empty()) return;
    in_sink([&] {
      if (!sink_.still_stands_at(progress_.saved)) throw EndOfBatch{Outcome::displaced};
    });
  }

  // A source that knows no steps sends a rename without one, whatever the filter asks.
  void refuse_renames(const Block& block, const Commit& cause) const {
    const bool carried =
        request_.scope.filter.schema_changes == SchemaChanges::all && !block.schema_changes.empty();
    if (carried || block.renamed_types.empty()) return;
    const Rename& rename = block.renamed_types.front();
    throw diff_refusal(
        cause, "type_renamed",
        fmt::format("commit '{}' renames type '{}' to '{}'", cause.id, rename.from, rename.to), "",
        rename.to);
  }

  // A start such as `after:HEAD~1` would mean a later commit to the run that follows a failure.
  void save_start(const Commit& first) {
    const auto cursor = source_.cursor_after(request_.scope, first.parent_id.value_or(""));
    if (cursor) in_sink([&] { progress_.commit(sink_, *cursor); });
  }

  void finish(const PollResult& result) {
    check_position();
    const std::string reached = result.cursor.value_or("");
    // A sink that commits block by block is spared a sync for each that holds nothing.
    if (changes_ > 0 || has_steps_ ||
        (new_blocks_ > 0 && sink_.batch_size() == Sink::whole_backlog)) {
      committing_ = true;
      in_sink([&] { progress_.commit(sink_, reached); });
    }
    progress_.known = true;
    progress_.next = Start::at_cursor(reached);
    progress_.totals.commits += new_blocks_;
    progress_.totals.changes += changes_;
    progress_.totals.caught_up = result.caught_up;
  }

  // Inside a handler of what ended the batch.
  [[nodiscard]] BatchAttempt ended_early() const {
    BatchAttempt attempt{{Outcome::failed, std::current_exception()},
                         new_blocks_ == 0 || committing_ ? 0 : whole_blocks_,
                         new_blocks_};
    try {
      throw;
    } catch (const EndOfBatch& end) {
      attempt.outcome = end.outcome;
    } catch (const BatchRefused&) {
      attempt.sound_blocks = whole_blocks_ / 2;
      attempt.culprit_known = false;
    } catch (const NeedsBaseline&) {
      attempt.outcome = Outcome::blocked;
      attempt.obstacle = {last_commit_, last_commit_, {}};
    } catch (const Error& error) {
      if (!in_sink_ && (error.kind == ErrorKind::gap || error.kind == ErrorKind::conflict)) {
        attempt.outcome = Outcome::blocked;
        attempt.obstacle = error.obstacle;
      }
    } catch (const std::exception&) {
      if (activity::interrupt_requested()) attempt.sound_blocks = 0;
    }
    return attempt;
  }

  FeedSource& source_;
  const PollRequest& request_;
  Sink& sink_;
  SinkProgress& progress_;

  std::uint64_t whole_blocks_ = 0;  ///< Repeats too, since the source counts them.
  std::uint64_t new_blocks_ = 0;
  std::uint64_t remembered_ = 0;  ///< In `progress_.delivered`.
  std::uint64_t changes_ = 0;
  bool has_steps_ = false;
  bool position_checked_ = false;
  bool in_sink_ = false;
  bool committing_ = false;

  std::string last_commit_;
  bool repeated_ = false;  ///< The open block.
};

}  // namespace

bool RecentCommits::add(const std::string& id) {
  // A source repeats recent blocks if any, so this many bound the memory and miss nothing likely.
  constexpr std::size_t most = 16'384;
  if (!ids_.insert(id).second) return false;
  order_.push_back(id);
  if (order_.size() > most) {
    ids_.erase(order_.front());
    order_.pop_front();
  }
  return true;
}

void RecentCommits::forget_last(std::uint64_t count) {
  for (; count > 0 && !order_.empty(); --count, order_.pop_back()) ids_.erase(order_.back());
}

void SinkProgress::commit(Sink& sink, std::string cursor) {
  known = false;  // A commit that throws may have taken effect.
  sink.commit(cursor);
  known = true;
  saved = std::move(cursor);
  next = Start::at_cursor(saved);
}

// A cursor comes only at the end of a poll. So when a batch ends early, the blocks before the one
// that ended it are polled again as a shorter batch, and the position comes to lie just before it.
BatchResult deliver_batch(FeedSource& source, PollRequest request, Sink& sink,
                          SinkProgress& progress) {
  BatchAttempt attempt = Batch{source, request, sink, progress}.run();
  request.max_commits_is_optional = false;
  request.wait = {};
  for (std::uint64_t blocks = attempt.sound_blocks; blocks > 0;) {
    request.max_commits = blocks;
    BatchAttempt shorter = Batch{source, request, sink, progress}.run();
    if (shorter.outcome == Outcome::delivered) {
      // No obstacle is passed, and no block is blamed, until all before it is in.
      if (!attempt.culprit_known ||
          (attempt.outcome == Outcome::blocked && shorter.new_blocks < attempt.new_blocks)) {
        attempt.outcome = Outcome::too_long;
      }
      break;
    }
    blocks = std::min(shorter.sound_blocks, blocks - 1);
    // A source that cannot serve the shorter batch must not hide the failure that called for it.
    if (attempt.outcome != Outcome::failed || shorter.new_blocks > 0) attempt = std::move(shorter);
  }
  return {attempt.outcome, attempt.cause, attempt.obstacle};
}

}  // namespace omnigraph
