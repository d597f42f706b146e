#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <string>
#include <unordered_set>

#include "omnigraph/consume.hpp"

/// One turn of a Consumer: the blocks of one poll, on their way to the sink.
namespace omnigraph {

/// The ids of the latest blocks that a sink was given.
class RecentCommits {
 public:
  /// False if it is among them already.
  bool add(const std::string& id);
  void forget_last(std::uint64_t count);

 private:
  std::unordered_set<std::string> ids_;
  std::deque<std::string> order_;
};

/// How far a Consumer has brought its sink. Between batches:
///
/// 1. The sink has committed every change and every step up to `next`, and none after it.
/// 2. `saved` is the sink's position. Only blocks that hold nothing lie between it and `next`, so a
///    crash repeats no more than the batch that was open.
/// 3. `next` moves only over blocks that the sink took, or to a baseline, which is announced.
/// 4. Where a failure leaves 1 or 2 in doubt, `known` is false, and the sink must be asked.
struct SinkProgress {
  bool known = false;
  Start next;
  std::string saved;
  RecentCommits delivered;
  Consumer::Totals totals;

  /// Ends the sink's batch at `cursor`. If it throws, the caller aborts the batch.
  void commit(Sink& sink, std::string cursor);
};

struct BatchResult {
  enum class Outcome : std::uint8_t {
    delivered,
    too_long,   ///< The sink may take fewer blocks at once. Nothing is known to be wrong.
    displaced,  ///< Someone else has changed the sink's position.
    blocked,    ///< A gap, a boundary or a rename, which only a baseline gets past.
    failed,     ///< The source or the sink threw anything else.
  };

  Outcome outcome = Outcome::delivered;
  std::exception_ptr cause;  ///< If it is blocked or has failed.
  Obstacle obstacle;         ///< If it is blocked.
};

/// Polls once, and has the sink commit the batch or abort it. If a block ends the batch early,
/// those before it are still delivered.
[[nodiscard]] BatchResult deliver_batch(FeedSource& source, PollRequest request, Sink& sink,
                                        SinkProgress& progress);

}  // namespace omnigraph
