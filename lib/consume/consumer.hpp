#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>

#include "lib/feed/source.hpp"

namespace omnigraph {

class RecordKeeper;

/// What the sink holds cannot be carried on by changes. A sink may throw it too.
struct NeedsBaseline : Error {
  explicit NeedsBaseline(const Error& cause) : Error{cause} {}
};

/// A sink's `commit` has applied nothing, because of a block that it cannot single out.
/// The Consumer finds that block with smaller batches.
struct BatchRefused : Error {
  explicit BatchRefused(const Error& cause) : Error{cause} {}
};

/// Where a Consumer delivers, and where its position is kept. Blocks arrive in batches, and each
/// batch ends in `commit` or `abort`. A block with `snapshot` set means "replace all you have".
class Sink : public ChangeSink {
 public:
  static constexpr std::uint64_t whole_backlog = UINT64_MAX;

  /// The cursor of the last `commit`; absent only if there never was one. Throws if it is damaged.
  [[nodiscard]] virtual std::optional<std::string> position() = 0;
  /// How many blocks with changes one batch may hold.
  [[nodiscard]] virtual std::uint64_t batch_size() const { return 1; }
  /// Comes before a snapshot. `reason` is empty for a new consumer's first.
  virtual void begin_baseline(const std::string& /*reason*/) {}
  /// Makes the batch durable, and then, or with it, `cursor`.
  virtual void commit(const std::string& cursor) = 0;
  /// Forgets the batch. Its blocks will come again.
  virtual void abort() noexcept {}

  /// Asked before each batch, and while idle. False if someone else has changed the position from
  /// `cursor`, as by restoring a copy. A sink lets go of files that were replaced here.
  [[nodiscard]] virtual bool still_stands_at(const std::string& /*cursor*/) { return true; }
  /// Whether `block` must be the first of its batch.
  [[nodiscard]] virtual bool begins_batch_at(const Block& /*block*/) const { return false; }
  /// Comes before `begin_baseline`, and returns the commit that the baseline is to be of. That is
  /// `proposed` unless the sink needs an earlier one. Empty means the head.
  [[nodiscard]] virtual std::string prepare_baseline(FeedSource& /*source*/, const Scope& /*scope*/,
                                                     const std::string& proposed) {
    return proposed;
  }
};

struct ConsumerOptions {
  enum class OnGap : std::uint8_t { fail, baseline };

  Scope scope;
  std::optional<Start> start;  ///< For a sink with no position. By default it gets a baseline.
  /// Also at a schema boundary or a type's rename that the filter does not follow. The baseline is
  /// of the first state from which the feed is whole, and every later block follows it.
  OnGap on_gap = OnGap::fail;
  bool rebaseline = false;  ///< Starts with a baseline, whatever position the sink has.
  std::optional<std::uint64_t> max_commits;
  /// Told why a baseline is taken. By default that goes to stderr.
  std::function<void(const std::string&)> on_resync;
  bool waits_when_busy = false;  ///< `follow` answers a busy error with a warning and a pause.
  /// Makes the consumer known to its store, so that cleanup spares what it has yet to read.
  RecordKeeper* record = nullptr;
};

/// Moves a feed into a sink: it resumes, drops repeated blocks, never skips a gap, keeps its place
/// when the sink fails, and keeps to its principal. One Consumer serves one sink.
class Consumer {
 public:
  struct Totals {
    std::uint64_t commits = 0;
    std::uint64_t changes = 0;
    std::uint64_t baselines = 0;
    bool caught_up = false;
  };

  /// `source` must outlive the Consumer.
  Consumer(FeedSource& source, ConsumerOptions options);

  /// Delivers up to the head, and returns the number of commits' blocks delivered.
  /// Whatever it throws, the position is just before the block that did not get through.
  std::uint64_t drain(Sink& sink);
  /// Drains again and again, until `activity::request_stop` or `max_commits`.
  void follow(Sink& sink);

  /// Empty before the first drain.
  [[nodiscard]] const std::string& cursor() const { return cursor_; }
  /// Whether a gap, a schema boundary or a rename was met since this was last asked.
  [[nodiscard]] bool gapped() { return std::exchange(gapped_, false); }
  [[nodiscard]] const Totals& totals() const { return totals_; }

 private:
  enum class Delivery : std::uint8_t;
  struct EndOfBatch;
  class SinkRelay;
  class Batch;
  struct Attempt;

  void catch_up_on_record(Sink& sink, std::chrono::milliseconds wait);
  void note_failure(Sink& sink, const std::exception& failure);
  void catch_up(Sink& sink, std::chrono::milliseconds wait);
  void resume(Sink& sink);
  [[nodiscard]] Attempt deliver_sound_part(Sink& sink, std::chrono::milliseconds wait);
  [[nodiscard]] Attempt deliver(Sink& sink, const PollRequest& request);
  void save(Sink& sink);
  void save_after_failure(Sink& sink) noexcept;
  void get_past(Sink& sink, const Attempt& blocked);
  void take_first_baseline(Sink& sink, const std::string& reason);
  std::string take_baseline(Sink& sink, const std::string& reason, const std::string& commit);
  [[nodiscard]] std::uint64_t commits_left() const;

  FeedSource& source_;
  ConsumerOptions options_;
  bool resumed_ = false;
  Start next_;          ///< Where the next poll begins.
  std::string cursor_;  ///< The position that the sink has saved.
  std::string lost_resume_commit_;
  bool gapped_ = false;
  Totals totals_;
  std::unordered_set<std::string> delivered_;  ///< The ids of the latest blocks.
  std::deque<std::string> delivered_order_;
};

}  // namespace omnigraph
