#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <vector>

#include "lib/consume/obstacle.hpp"
#include "lib/cursor/bookmark.hpp"
#include "lib/feed/follow.hpp"
#include "lib/upkeep/consumer_records.hpp"
#include "omnigraph/consume.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

// A source repeats recent blocks if any, so this many ids bound the memory and miss nothing likely.
constexpr std::size_t remembered_blocks = 16'384;
// A record may lag, so a long run pays for its syncs only this often.
constexpr std::chrono::seconds record_interval{10};

}  // namespace

/// How the attempt to deliver one batch ended. Only `delivered` moves the position.
enum class Consumer::Delivery : std::uint8_t {
  delivered,
  too_long,   ///< The sink may take fewer blocks at once. Nothing is known to be wrong.
  displaced,  ///< Someone else has changed the sink's position.
  blocked,    ///< A gap, a boundary or a rename, which only a baseline gets past.
  failed,     ///< The source or the sink threw anything else.
};

/// Ends a poll early, for a reason that is no error.
struct Consumer::EndOfBatch : std::exception {
  explicit EndOfBatch(Delivery why) : outcome{why} {}
  Delivery outcome;
};

/// Passes a stream on, and tells whether an exception came from the sink or from the source.
class Consumer::SinkRelay : public ChangeSink {
 public:
  explicit SinkRelay(Sink& sink) : sink_{sink} {}

  [[nodiscard]] bool sink_was_called() const { return called_; }
  [[nodiscard]] bool sink_threw() const { return in_sink_; }

  void begin_block(const Block& block) override {
    call([&](Sink& sink) { sink.begin_block(block); });
  }
  void change(const Change& change) override {
    call([&](Sink& sink) { sink.change(change); });
  }
  void end_block() override {
    call([&](Sink& sink) { sink.end_block(); });
  }

  template <class Action>
  void call(Action action) {
    called_ = in_sink_ = true;
    action(sink_);
    in_sink_ = false;
  }

 private:
  Sink& sink_;
  bool called_ = false;
  bool in_sink_ = false;
};

struct Consumer::Attempt {
  Delivery outcome = Delivery::delivered;
  std::exception_ptr cause;        ///< If it is blocked or has failed.
  Obstacle obstacle;               ///< If it is blocked.
  std::uint64_t sound_blocks = 0;  ///< So many, from the first, are worth an attempt of their own.
  std::uint64_t new_blocks = 0;    ///< How many came whole, and were no repeats.
  bool culprit_known = true;       ///< Whether the block after the sound ones is the one at fault.
};

/// The blocks of one poll on their way to the sink, less those that it has had.
class Consumer::Batch : public ChangeSink {
 public:
  Batch(Consumer& consumer, Sink& sink) : consumer_{consumer}, relay_{sink} {}

  std::uint64_t whole_blocks = 0;  ///< Repeats too, since the source counts them.
  std::uint64_t new_blocks = 0;
  std::uint64_t changes = 0;
  bool has_steps = false;

  void begin_block(const Block& block) override {
    const Commit& cause = block.cause.value();  // NOLINT(bugprone-unchecked-optional-access)
    repeated_ = consumer_.delivered_.contains(cause.id);
    if (repeated_) return;
    check_position();
    if (!block.renamed_types.empty() && !carries_renames(block))
      throw rename_at(cause, block.renamed_types.front());
    if (consumer_.next_.from < Start::From::cursor && new_blocks == 0) save_start(cause);
    relay_.call([&](Sink& sink) {
      if (new_blocks > 0 && sink.begins_batch_at(block)) throw EndOfBatch{Delivery::too_long};
    });
    remember(cause.id);
    has_steps = has_steps || !block.schema_changes.empty();
    relay_.begin_block(block);
  }

  void change(const Change& change) override {
    if (repeated_) return;
    ++changes;
    relay_.change(change);
  }

  void end_block() override {
    if (!repeated_) relay_.end_block();
    new_blocks += repeated_ ? 0 : 1;
    ++whole_blocks;
  }

  /// Once, and as late as can be: a poll may have waited for its first block.
  void check_position() {
    if (relay_.sink_was_called() || consumer_.cursor_.empty()) return;
    relay_.call([&](Sink& sink) {
      if (!sink.still_stands_at(consumer_.cursor_)) throw EndOfBatch{Delivery::displaced};
    });
  }

  void commit(const std::string& cursor) {
    committing_ = true;
    relay_.call([&](Sink& sink) { sink.commit(cursor); });
  }

  /// Inside a handler of what ended the batch: names the outcome, and forgets the blocks.
  [[nodiscard]] Attempt abandon() {
    for (auto& order = consumer_.delivered_order_; remembered_ > 0 && !order.empty();
         --remembered_, order.pop_back()) {
      consumer_.delivered_.erase(order.back());
    }
    Attempt attempt{.outcome = Delivery::failed,
                    .cause = std::current_exception(),
                    .sound_blocks = new_blocks == 0 || committing_ ? 0 : whole_blocks,
                    .new_blocks = new_blocks};
    try {
      throw;
    } catch (const EndOfBatch& end) {
      attempt.outcome = end.outcome;
    } catch (const BatchRefused&) {
      attempt.sound_blocks = whole_blocks / 2;
      attempt.culprit_known = false;
    } catch (const NeedsBaseline&) {
      attempt.outcome = Delivery::blocked;
      attempt.obstacle = {last_commit_, last_commit_, {}};
    } catch (const Error& error) {
      if (!relay_.sink_threw() &&
          (error.kind == ErrorKind::gap || error.kind == ErrorKind::conflict)) {
        attempt.outcome = Delivery::blocked;
        attempt.obstacle = error.obstacle;
      }
    } catch (const std::exception&) {
      if (activity::interrupt_requested()) attempt.sound_blocks = 0;
    }
    return attempt;
  }

 private:
  // A source that knows no steps sends a rename without one, whatever the filter asks.
  [[nodiscard]] bool carries_renames(const Block& block) const {
    return consumer_.options_.scope.filter.schema_changes == SchemaChanges::all &&
           !block.schema_changes.empty();
  }

  // A start such as `after:HEAD~1` would mean a later commit to the run that follows a failure.
  void save_start(const Commit& first) {
    const auto cursor =
        consumer_.source_.cursor_after(consumer_.options_.scope, first.parent_id.value_or(""));
    if (!cursor) return;
    consumer_.resumed_ = false;  // A commit that throws may have taken effect.
    relay_.call([&](Sink& sink) { sink.commit(*cursor); });
    consumer_.resumed_ = true;
    consumer_.cursor_ = *cursor;
    consumer_.next_ = Start::at_cursor(*cursor);
  }

  void remember(const std::string& commit_id) {
    auto& order = consumer_.delivered_order_;
    last_commit_ = commit_id;
    consumer_.delivered_.insert(commit_id);
    order.push_back(commit_id);
    ++remembered_;
    if (order.size() <= remembered_blocks) return;
    consumer_.delivered_.erase(order.front());
    order.pop_front();
  }

  Consumer& consumer_;
  SinkRelay relay_;
  std::string last_commit_;
  std::uint64_t remembered_ = 0;
  bool repeated_ = false;
  bool committing_ = false;
};

Consumer::Consumer(FeedSource& source, ConsumerOptions options)
    : source_{source}, options_{std::move(options)} {
  if (options_.max_commits == 0U)
    throw Error{ErrorKind::bad_request, "the maximum of commits must be at least 1"};
  if (options_.scope.filter.principal && options_.on_gap == ConsumerOptions::OnGap::baseline) {
    throw Error{ErrorKind::forbidden,
                "a baseline shows everyone's data, so no principal may take one at a gap"};
  }
  if (!options_.on_resync)
    options_.on_resync = [](const std::string& why) { warn("taking a new baseline: " + why); };
}

std::uint64_t Consumer::drain(Sink& sink) {
  const std::uint64_t before = totals_.commits;
  catch_up_on_record(sink, {});
  return totals_.commits - before;
}

void Consumer::follow(Sink& sink) {
  follow_feed(
      [&](std::chrono::milliseconds wait) {
        catch_up_on_record(sink, wait);
        return commits_left() > 0;
      },
      [&] { return options_.waits_when_busy; });
}

std::uint64_t Consumer::commits_left() const {
  const std::uint64_t most = options_.max_commits.value_or(UINT64_MAX);
  return most - std::min(most, totals_.commits);
}

void Consumer::catch_up_on_record(Sink& sink, std::chrono::milliseconds wait) {
  if (options_.record == nullptr) return catch_up(sink, wait);
  try {
    catch_up(sink, wait);
  } catch (const activity::Interrupted&) {
    throw;
  } catch (const std::exception& failure) {
    note_failure(sink, failure);
    throw;
  }
  if (resumed_) options_.record->note_success(cursor_);
}

void Consumer::note_failure(Sink& sink, const std::exception& failure) {
  try {
    const auto saved = resumed_ && !cursor_.empty() ? cursor_ : sink.position();
    if (!saved) return options_.record->withdraw();
    options_.record->note_position(saved);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The record's earlier position loses nothing.
  }
  options_.record->note_failure(failure.what());
}

// The delivery loop. At the top of each turn, and when it returns or throws:
//
// 1. No batch with anything in it is open. The sink has committed it whole, or has aborted it.
// 2. The sink has committed every change and every step up to `next_`, and none after it.
// 3. `cursor_` is the sink's saved position. Only blocks that hold nothing lie between it and
//    `next_`, so a crash repeats no more than the batch that was open.
// 4. `next_` moves only in `deliver`, over blocks that the sink took, and in `take_baseline`. So no
//    commit is passed unseen but for a baseline, and that is announced.
// 5. Where a failure leaves 2 or 3 in doubt, `resumed_` is false, and the sink is asked.
void Consumer::catch_up(Sink& sink, std::chrono::milliseconds wait) {
  auto noted_at = std::chrono::steady_clock::now();
  for (bool more = commits_left() > 0; more;
       more = !totals_.caught_up && commits_left() > 0 && !activity::stop_requested()) {
    if (!resumed_) resume(sink);
    const Attempt attempt = deliver_sound_part(sink, std::exchange(wait, {}));
    totals_.caught_up = totals_.caught_up && attempt.outcome == Delivery::delivered;
    switch (attempt.outcome) {
      case Delivery::delivered:
      case Delivery::too_long:
        break;
      case Delivery::displaced:
        if (!sink.position()) {
          throw rejected("the position was removed while its consumer ran",
                         "restore it, or run the command again to begin anew");
        }
        warn("the position was replaced while its consumer ran; going on from the new one");
        resumed_ = false;
        break;
      case Delivery::blocked:
        get_past(sink, attempt);
        break;
      case Delivery::failed:
        save_after_failure(sink);
        std::rethrow_exception(attempt.cause);
    }
    const auto now = std::chrono::steady_clock::now();
    if (options_.record == nullptr || cursor_.empty() || now - noted_at < record_interval) continue;
    if (attempt.outcome == Delivery::delivered) options_.record->note_success(cursor_);
    noted_at = now;
  }
  if (resumed_) save(sink);
}

void Consumer::resume(Sink& sink) {
  const auto saved = options_.rebaseline ? std::nullopt : sink.position();
  // Before the first read, so that no cleanup takes what is about to be needed.
  if (options_.record != nullptr) options_.record->note_position(saved);
  if (options_.rebaseline) {
    take_first_baseline(sink, "a new baseline was asked for");
    options_.rebaseline = false;
  } else if (saved) {
    if (*saved != cursor_) {
      // It may have gone back, and what it then needs again is no repeat.
      delivered_.clear();
      delivered_order_.clear();
    }
    cursor_ = *saved;
    next_ = Start::at_cursor(cursor_);
  } else if (options_.start) {
    cursor_.clear();
    next_ = *options_.start;
  } else {
    take_first_baseline(sink, "");
  }
  resumed_ = true;
}

// A cursor comes only at the end of a poll. So when a batch ends early, the blocks before the one
// that ended it are polled again as a shorter batch, and the position comes to lie just before it.
Consumer::Attempt Consumer::deliver_sound_part(Sink& sink, std::chrono::milliseconds wait) {
  PollRequest request{.scope = options_.scope,
                      .start = next_,
                      .max_commits_is_optional = !options_.max_commits,
                      .wait = wait};
  if (const auto most = std::min(sink.batch_size(), commits_left()); most != Sink::whole_backlog)
    request.max_commits = most;
  Attempt attempt = deliver(sink, request);

  request.max_commits_is_optional = false;
  request.wait = {};
  for (std::uint64_t blocks = attempt.sound_blocks; blocks > 0;) {
    request.max_commits = blocks;
    Attempt shorter = deliver(sink, request);
    if (shorter.outcome == Delivery::delivered) {
      // No obstacle is passed, and no block is blamed, until all before it is in.
      if (!attempt.culprit_known ||
          (attempt.outcome == Delivery::blocked && shorter.new_blocks < attempt.new_blocks)) {
        attempt.outcome = Delivery::too_long;
      }
      break;
    }
    blocks = std::min(shorter.sound_blocks, blocks - 1);
    // A source that cannot serve the shorter batch must not hide the failure that called for it.
    if (attempt.outcome != Delivery::failed || shorter.new_blocks > 0) attempt = std::move(shorter);
  }
  return attempt;
}

Consumer::Attempt Consumer::deliver(Sink& sink, const PollRequest& request) {
  Batch batch{*this, sink};
  try {
    const PollResult result = source_.poll(request, batch);
    batch.check_position();
    const std::string reached = result.cursor.value_or("");
    // A sink that commits block by block is spared a sync for each that holds nothing.
    if (batch.changes > 0 || batch.has_steps ||
        (batch.new_blocks > 0 && sink.batch_size() == Sink::whole_backlog)) {
      resumed_ = false;  // A commit that throws may have taken effect.
      batch.commit(reached);
      cursor_ = reached;
    }
    resumed_ = true;
    next_ = Start::at_cursor(reached);
    totals_.commits += batch.new_blocks;
    totals_.changes += batch.changes;
    totals_.caught_up = result.caught_up;
    return {.new_blocks = batch.new_blocks};
  } catch (const std::exception&) {
    sink.abort();
    return batch.abandon();
  }
}

// Moves the saved position over the blocks that held nothing.
void Consumer::save(Sink& sink) {
  if (next_.from != Start::From::cursor || next_.value == cursor_) return;
  try {
    sink.commit(next_.value);
  } catch (...) {
    sink.abort();
    resumed_ = false;
    throw;
  }
  cursor_ = next_.value;
}

void Consumer::save_after_failure(Sink& sink) noexcept {
  try {
    if (resumed_ || sink.position().value_or("") == cursor_) save(sink);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // An earlier position loses nothing, and the first failure is the one to report.
  }
}

void Consumer::get_past(Sink& sink, const Attempt& blocked) {
  gapped_ = true;
  if (resumed_) save(sink);
  std::string reason;
  try {
    std::rethrow_exception(blocked.cause);
  } catch (const Error& error) {
    if (options_.on_gap == ConsumerOptions::OnGap::fail) throw Error{error};
    reason = error.what();
  }
  options_.on_resync(reason);
  const Obstacle& obstacle = blocked.obstacle;
  std::string taken;
  try {
    taken = take_baseline(
        sink, reason, sink.prepare_baseline(source_, options_.scope, obstacle.resume_commit_id));
  } catch (const Error& error) {
    // A cleanup has just reclaimed that state too. The next poll names a later one.
    if (error.kind != ErrorKind::gap || obstacle.resume_commit_id == lost_resume_commit_) throw;
    lost_resume_commit_ = obstacle.resume_commit_id;
    return;
  }
  if (taken == obstacle.resume_commit_id || taken == obstacle.commit_id) return;
  warn(fmt::format(
      "the source gave a baseline only of its head, so the commits {}up to '{}' were skipped: "
      "their outcome is in the baseline, but their changes were not delivered",
      obstacle.commit_id.empty() ? "" : fmt::format("from '{}' ", obstacle.commit_id), taken));
}

void Consumer::take_first_baseline(Sink& sink, const std::string& reason) {
  const std::string oldest = sink.prepare_baseline(source_, options_.scope, "");
  const std::string taken = take_baseline(sink, reason, oldest);
  if (oldest.empty() || taken == oldest) return;
  warn(fmt::format(
      "the source gave a baseline only of its head, so the commits before '{}' were skipped",
      taken));
}

// Of `commit`, or of the head if that is empty or the source cannot. Returns the commit it is of.
std::string Consumer::take_baseline(Sink& sink, const std::string& reason,
                                    const std::string& commit) {
  const auto snapshot = [&] {
    SinkRelay relay{sink};
    try {
      if (!commit.empty()) return source_.snapshot_at(options_.scope, commit, relay);
    } catch (const Error& error) {
      if (relay.sink_was_called() || error.kind != ErrorKind::bad_request) throw;
    }
    return source_.snapshot(options_.scope, sink);
  };
  resumed_ = false;
  try {
    sink.begin_baseline(reason);
    const Baseline baseline = snapshot();
    sink.commit(baseline.resume_cursor);
    cursor_ = baseline.resume_cursor;
    next_ = Start::at_cursor(cursor_);
    resumed_ = true;
    ++totals_.baselines;
    return baseline.snapshot_commit_id;
  } catch (...) {
    sink.abort();
    throw;
  }
}

}  // namespace omnigraph
