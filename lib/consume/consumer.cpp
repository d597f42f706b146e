#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "lib/consume/batch.hpp"
#include "lib/cursor/bookmark.hpp"
#include "lib/feed/follow.hpp"
#include "lib/upkeep/consumer_records.hpp"
#include "lib/value/watched_sink.hpp"
#include "omnigraph/consume.hpp"

namespace omnigraph {

Consumer::Consumer(FeedSource& source, ConsumerOptions options)
    : source_{source}, options_{std::move(options)}, progress_{std::make_unique<SinkProgress>()} {
  if (options_.max_commits == 0U)
    throw Error{ErrorKind::bad_request, "the maximum of commits must be at least 1"};
  if (options_.scope.filter.principal && options_.on_gap == ConsumerOptions::OnGap::baseline) {
    throw Error{ErrorKind::forbidden,
                "a baseline shows everyone's data, so no principal may take one at a gap"};
  }
  if (!options_.on_resync)
    options_.on_resync = [](const std::string& why) { warn("taking a new baseline: " + why); };
}

Consumer::Consumer(Consumer&& other) noexcept = default;
Consumer::~Consumer() = default;

const std::string& Consumer::cursor() const {
  return progress_->saved;
}

const Consumer::Totals& Consumer::totals() const {
  return progress_->totals;
}

std::uint64_t Consumer::drain(Sink& sink) {
  const std::uint64_t before = totals().commits;
  catch_up_on_record(sink, {});
  return totals().commits - before;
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
  return most - std::min(most, totals().commits);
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
  if (progress_->known) options_.record->note_success(cursor());
}

void Consumer::note_failure(Sink& sink, const std::exception& failure) {
  try {
    const auto saved = progress_->known && !cursor().empty() ? cursor() : sink.position();
    if (!saved) return options_.record->withdraw();
    options_.record->note_position(saved);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The record's earlier position loses nothing.
  }
  options_.record->note_failure(failure.what());
}

void Consumer::catch_up(Sink& sink, std::chrono::milliseconds wait) {
  using Outcome = BatchResult::Outcome;
  // A record may lag, so a long run pays for its syncs only this often.
  constexpr std::chrono::seconds record_interval{10};
  auto noted_at = std::chrono::steady_clock::now();
  bool& caught_up = progress_->totals.caught_up;
  for (bool more = commits_left() > 0; more;
       more = !caught_up && commits_left() > 0 && !activity::stop_requested()) {
    if (!progress_->known) resume(sink);
    PollRequest request{.scope = options_.scope,
                        .start = progress_->next,
                        .max_commits_is_optional = !options_.max_commits,
                        .wait = std::exchange(wait, {})};
    if (const auto most = std::min(sink.batch_size(), commits_left()); most != Sink::whole_backlog)
      request.max_commits = most;
    const BatchResult result = deliver_batch(source_, std::move(request), sink, *progress_);
    caught_up = caught_up && result.outcome == Outcome::delivered;
    switch (result.outcome) {
      case Outcome::delivered:
      case Outcome::too_long:
        break;
      case Outcome::displaced:
        if (!sink.position()) {
          throw rejected("the position was removed while its consumer ran",
                         "restore it, or run the command again to begin anew");
        }
        warn("the position was replaced while its consumer ran; going on from the new one");
        progress_->known = false;
        break;
      case Outcome::blocked:
        get_past(sink, result);
        break;
      case Outcome::failed:
        save_after_failure(sink);
        std::rethrow_exception(result.cause);
    }
    const auto now = std::chrono::steady_clock::now();
    if (options_.record == nullptr || cursor().empty() || now - noted_at < record_interval)
      continue;
    if (result.outcome == Outcome::delivered) options_.record->note_success(cursor());
    noted_at = now;
  }
  if (progress_->known) save(sink);
}

void Consumer::resume(Sink& sink) {
  const auto saved = options_.rebaseline ? std::nullopt : sink.position();
  // Before the first read, so that no cleanup takes what is about to be needed.
  if (options_.record != nullptr) options_.record->note_position(saved);
  if (options_.rebaseline) {
    take_first_baseline(sink, "a new baseline was asked for");
    options_.rebaseline = false;
  } else if (saved) {
    // It may have gone back, and what it then needs again is no repeat.
    if (*saved != cursor()) progress_->delivered = {};
    progress_->saved = *saved;
    progress_->next = Start::at_cursor(*saved);
  } else if (options_.start) {
    progress_->saved.clear();
    progress_->next = *options_.start;
  } else {
    take_first_baseline(sink, "");
  }
  progress_->known = true;
}

// Moves the saved position over the blocks that held nothing.
void Consumer::save(Sink& sink) {
  if (progress_->next.from != Start::From::cursor || progress_->next.value == cursor()) return;
  try {
    progress_->commit(sink, progress_->next.value);
  } catch (...) {
    sink.abort();
    throw;
  }
}

void Consumer::save_after_failure(Sink& sink) noexcept {
  try {
    if (progress_->known || sink.position().value_or("") == cursor()) save(sink);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // An earlier position loses nothing, and the first failure is the one to report.
  }
}

void Consumer::get_past(Sink& sink, const BatchResult& blocked) {
  gapped_ = true;
  if (progress_->known) save(sink);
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
    bool begun = false;
    WatchedSink watched{sink, [&](const Block& /*block*/) { begun = true; }};
    try {
      if (!commit.empty()) return source_.snapshot_at(options_.scope, commit, watched);
    } catch (const Error& error) {
      if (begun || error.kind != ErrorKind::bad_request) throw;
    }
    return source_.snapshot(options_.scope, sink);
  };
  progress_->known = false;
  try {
    sink.begin_baseline(reason);
    const Baseline baseline = snapshot();
    progress_->commit(sink, baseline.resume_cursor);
    ++progress_->totals.baselines;
    return baseline.snapshot_commit_id;
  } catch (...) {
    sink.abort();
    throw;
  }
}

}  // namespace omnigraph
