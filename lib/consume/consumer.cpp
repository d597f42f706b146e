#include "lib/consume/consumer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "lib/text/json_text.hpp"
#include "lib/text/words.hpp"
#include "store/base/activity.hpp"

namespace omnigraph {
namespace {

// A source repeats recent blocks if any, so this many ids bound the memory and miss nothing likely.
constexpr std::size_t remembered_blocks = 16'384;
constexpr std::chrono::seconds follow_wait{1};

Error rename_at(const Commit& cause, const Rename& rename) {
  return {
      ErrorKind::conflict,
      fmt::format("commit '{}' renames type '{}' to '{}'", cause.id, rename.from, rename.to), "",
      fmt::format(
          R"({{"change_diff_refusal":{{"reason":"type_renamed","graph_commit_id":{},"type_name":{}}}}})",
          json_string(cause.id), json_string(rename.to))};
}

}  // namespace

/// The blocks of one poll on their way to the sink, less those that it has had.
class Consumer::Batch : public ChangeSink {
 public:
  Batch(Consumer& consumer, Sink& sink) : consumer_{consumer}, sink_{sink} {}

  std::uint64_t whole_blocks = 0;  ///< Repeated ones too.
  std::uint64_t commits = 0;
  std::uint64_t changes = 0;
  bool in_sink = false;  ///< Still set if the sink threw.

  void begin_block(const Block& block) override {
    const Commit& cause = block.cause.value();  // NOLINT(bugprone-unchecked-optional-access)
    repeated_ = consumer_.delivered_.contains(cause.id);
    if (repeated_) return;
    if (!block.renamed_types.empty()) throw rename_at(cause, block.renamed_types.front());
    consumer_.delivered_order_.push_back(*consumer_.delivered_.insert(cause.id).first);
    ++commits;
    if (consumer_.delivered_order_.size() > remembered_blocks) {
      consumer_.delivered_.erase(consumer_.delivered_order_.front());
      consumer_.delivered_order_.pop_front();
    }
    pass([&] { sink_.begin_block(block); });
  }

  void change(const Change& change) override {
    if (!repeated_) ++changes;
    pass([&] { sink_.change(change); });
  }

  void end_block() override {
    pass([&] { sink_.end_block(); });
    ++whole_blocks;
  }

  void abort() {
    sink_.abort();
    for (auto& order = consumer_.delivered_order_; commits > 0 && !order.empty();
         --commits, order.pop_back()) {
      consumer_.delivered_.erase(order.back());
    }
  }

 private:
  template <class Call>
  void pass(Call call) {
    if (repeated_) return;
    in_sink = true;
    call();
    in_sink = false;
  }

  Consumer& consumer_;
  Sink& sink_;
  bool repeated_ = false;
};

Consumer::Consumer(FeedSource& source, ConsumerOptions options)
    : source_{source}, options_{std::move(options)} {
  if (options_.max_commits == 0U)
    throw Error{ErrorKind::bad_request, "the maximum of commits must be at least 1"};
  if (options_.scope.filter.principal && options_.on_gap == ConsumerOptions::OnGap::baseline) {
    throw Error{ErrorKind::forbidden,
                "a baseline shows everyone's data, so no principal may take one at a gap"};
  }
  if (!options_.on_resync) {
    options_.on_resync = [](const std::string& reason) {
      std::fputs(fmt::format("warning: taking a new baseline: {}\n", printable(reason)).c_str(),
                 stderr);
    };
  }
}

std::uint64_t Consumer::drain(Sink& sink) {
  const std::uint64_t before = totals_.commits;
  catch_up(sink, {});
  return totals_.commits - before;
}

void Consumer::follow(Sink& sink) {
  catch_up(sink, {});
  while (!activity::stop_requested() && commits_left() > 0) catch_up(sink, follow_wait);
}

std::uint64_t Consumer::commits_left() const {
  const std::uint64_t most = options_.max_commits.value_or(UINT64_MAX);
  return most - std::min(most, totals_.commits);
}

void Consumer::resume(Sink& sink) {
  if (options_.rebaseline) {
    take_baseline(sink, "a new baseline was asked for");
    options_.rebaseline = false;
  } else if (const auto saved = sink.position()) {
    cursor_ = *saved;
    next_ = Start::at_cursor(cursor_);
  } else if (options_.start) {
    next_ = *options_.start;
  } else {
    take_baseline(sink, "");
  }
  resumed_ = true;
}

void Consumer::catch_up(Sink& sink, std::chrono::milliseconds wait) {
  if (!resumed_) resume(sink);
  for (bool first = true;
       commits_left() > 0 && (first || (!totals_.caught_up && !activity::stop_requested()));
       first = false) {
    PollRequest request{.scope = options_.scope,
                        .start = next_,
                        .wait = first ? wait : std::chrono::milliseconds{}};
    if (const auto most = std::min(sink.batch_size(), commits_left()); most != Sink::whole_backlog)
      request.max_commits = most;
    request.max_commits_is_a_wish = !options_.max_commits;
    try {
      deliver(sink, request);
    } catch (const NeedsBaseline& error) {
      gapped_ = true;
      totals_.caught_up = false;
      if (options_.on_gap == ConsumerOptions::OnGap::fail) throw Error{error};
      options_.on_resync(error.what());
      take_baseline(sink, error.what());
    }
  }
  save(sink);
}

void Consumer::deliver(Sink& sink, PollRequest request) {
  Batch batch{*this, sink};
  bool polled = false;
  try {
    const PollResult result = source_.poll(request, batch);
    polled = true;
    const Start reached = Start::at_cursor(result.cursor.value_or(""));
    // A run of empty blocks shares one sync.
    if (batch.changes > 0) {
      sink.commit(reached.value);
      cursor_ = reached.value;
    }
    next_ = reached;
    totals_.commits += batch.commits;
    totals_.changes += batch.changes;
    totals_.caught_up = result.caught_up;
  } catch (const std::exception& failure) {
    batch.abort();
    const auto* error = dynamic_cast<const Error*>(&failure);
    const bool broken = error != nullptr && !polled && !batch.in_sink &&
                        (error->kind == ErrorKind::gap || error->kind == ErrorKind::conflict);
    const bool worth_salvage = !polled && !activity::interrupt_requested();
    // A commit that failed late may have taken effect, so only the sink knows where it stands.
    resumed_ = !polled;
    try {
      if (!polled || sink.position().value_or("") == cursor_) {
        salvage(sink, std::move(request), worth_salvage ? batch.whole_blocks : 0);
      }
    } catch (const std::exception&) {
      // The first failure is the one to report, but no gap is passed before all before it is in.
      if (broken) throw;
    }
    if (broken) throw NeedsBaseline{*error};
    throw;
  }
}

// Moves the position up to the block that failed, past the `blocks` that came whole before it.
void Consumer::salvage(Sink& sink, PollRequest request, std::uint64_t blocks) {
  if (blocks > 0) {
    request.max_commits = blocks;
    request.max_commits_is_a_wish = false;
    request.wait = {};
    deliver(sink, std::move(request));
  }
  save(sink);
}

void Consumer::save(Sink& sink) {
  if (next_.from != Start::From::cursor || next_.value == cursor_) return;
  try {
    sink.commit(next_.value);
  } catch (...) {
    sink.abort();
    throw;
  }
  cursor_ = next_.value;
}

void Consumer::take_baseline(Sink& sink, const std::string& reason) {
  try {
    sink.begin_baseline(reason);
    const Baseline baseline = source_.snapshot(options_.scope, sink);
    sink.commit(baseline.resume_cursor);
    cursor_ = baseline.resume_cursor;
  } catch (...) {
    sink.abort();
    resumed_ = false;
    throw;
  }
  next_ = Start::at_cursor(cursor_);
  ++totals_.baselines;
}

}  // namespace omnigraph
