#include "lib/sql/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lib/replica/history_tables.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::sql {

std::string time_text(std::int64_t micros) {
  return replica::stamp_of({.created_at = micros}).time;
}

Session::Session(Graph& graph, std::string_view branch_name)
    : tx{graph},
      branch{branch_name},
      head{tx.commit_at(branch_named(tx, branch).head)},
      view{tx.view_of(head)},
      catalog{tx.catalog(head.catalog)} {}

const store::CommitRow& Session::oldest() {
  if (oldest_) return *oldest_;
  const auto gap = tx.last_reclaimed_up_to(view, head.seq);
  return oldest_.emplace(gap ? resume_point(tx, view, *gap) : tx.commit_at(store::Seq::root));
}

void Session::require_changes(const store::VersionRange& range) {
  if (range.empty() || oldest().seq == store::Seq::root || range.first > oldest().version) return;
  const auto gap = tx.last_reclaimed_up_to(view, commit_with_version(range.last).seq);
  if (!gap || gap->version < range.first) return;
  throw gap_at(*gap).reworded(
      fmt::format("the query needs the changes of commit '{}', at position {}, and cleanup "
                  "has reclaimed them",
                  gap->id, gap->version),
      fmt::format("add the condition position > {}", gap->version));
}

store::CommitRow Session::commit_with_version(std::int64_t version) {
  return version == head.version ? head : tx.commit_with_version(view, version);
}

const CommitLabel& Session::label_of(store::Seq seq) {
  constexpr std::size_t most_labels = 50'000;
  if (const auto found = labels_.find(seq); found != labels_.end()) return found->second;
  if (labels_.size() == most_labels) labels_.clear();
  const store::CommitRow commit = tx.commit_at(seq);
  return labels_[seq] = {commit.id, time_text(commit.created_at), commit.catalog};
}

const std::vector<store::CommitRow>& Session::schema_commits() {
  if (!schema_commits_.empty()) return schema_commits_;
  schema_commits_.push_back(tx.commit_at(head.catalog));
  while (schema_commits_.back().seq != store::Seq::root)
    schema_commits_.push_back(tx.commit_at(schema_commits_.back().parent_catalog));
  return schema_commits_;
}

void Session::warn(std::string text) {
  if (std::ranges::find(warnings, text) == warnings.end()) warnings.push_back(std::move(text));
}

void Session::keep_going() {
  activity::throw_if_interrupted();
  if (!deadline || std::chrono::steady_clock::now() < *deadline) return;
  throw Error{ErrorKind::over_limit, "the query took longer than its time limit",
              "narrow it by id, type, position or at; 'omnigraph sql' has no such limit"};
}

const store::CommitRow* CommitWalk::next() {
  session_.tick();
  if (taken_ < batch_.size()) return &batch_[taken_++];
  if (rest_.empty()) return nullptr;
  read_batch();
  taken_ = 1;
  return &batch_.front();
}

void CommitWalk::read_batch() {
  constexpr std::int64_t most_commits = 128;
  store::VersionRange part = rest_;
  if (newest_first_) {
    part.first = std::max(part.first, part.last - most_commits + 1);
    rest_.last = part.first - 1;
  } else {
    part.last = std::min(part.last, part.first + most_commits - 1);
    rest_.first = part.last + 1;
  }
  batch_ = {session_.commit_with_version(part.first)};
  if (part.first == part.last) return;
  session_.tx.scan_chain(session_.view, batch_.front().seq, [&](const store::CommitRow& commit) {
    batch_.push_back(commit);
    return commit.version < part.last;
  });
  if (newest_first_) std::ranges::reverse(batch_);
}

}  // namespace omnigraph::sql
