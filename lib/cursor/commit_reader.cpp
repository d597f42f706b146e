#include "lib/cursor/commit_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/state/boundary.hpp"

namespace omnigraph {

Block CommitReader::block_of(const store::CommitRow& commit) {
  Block block{.cause = commit,
              .catalog = tx_.catalog(commit.catalog),
              .catalog_id = tx_.catalog_id(commit.catalog)};
  if (!commit.changes_schema) return block;
  const auto before = tx_.catalog(commit.parent_catalog);
  block.renamed_types = selection_.renames(*before, *block.catalog);
  block.schema_changes =
      selection_.steps(*before, *block.catalog, span_of(commit),
                       is_hard_drop(tx_, commit) ? DropMode::hard : DropMode::soft);
  return block;
}

void CommitReader::open(const store::CommitRow& commit, std::uint32_t ordinal) {
  commit_ = &commit;
  catalog_ = tx_.catalog(commit.catalog);
  next_run_ = run_end_ = 0;
  next_ = ordinal;
  first_page_ = ordinal == 0;
  wanted_.clear();
  scan_.allow_reading_ahead();
  ready_ = advance();
}

bool CommitReader::enter_next_run() {
  while (next_run_ < commit_->runs.size()) {
    const auto& [number, counts] = commit_->runs[next_run_++];
    run_end_ += counts.total();
    change_.type = &catalog_->at(number);
    const bool any_op = (counts.inserts > 0 && selection_.has(Op::insert)) ||
                        (counts.updates > 0 && selection_.has(Op::update)) ||
                        (counts.deletes > 0 && selection_.has(Op::remove));
    if (next_ < run_end_ && any_op && selection_.has(*change_.type)) {
      for (const std::string& id : selection_.ids_of(*change_.type)) {
        const auto version = tx_.find_version(number, id, commit_->seq);
        if (version) wanted_.push_back(store::ordinal_of(version->position));
      }
      skip_to_wanted_id();
      if (next_ < run_end_) return true;
    }
    next_ = std::max(next_, run_end_);
  }
  return false;
}

void CommitReader::skip_to_wanted_id() {
  if (selection_.filter().ids.empty()) return;
  while (!wanted_.empty() && wanted_.front() < next_) wanted_.pop_front();
  next_ = wanted_.empty() ? std::max(next_, run_end_) : wanted_.front();
}

bool CommitReader::advance() {
  store::LogRecord record;
  do {
    skip_to_wanted_id();
    if (next_ >= run_end_ && !enter_next_run()) return false;
    const auto position = store::position_of(commit_->seq, static_cast<std::uint32_t>(next_++));
    scan_.seek(position);
    if (!scan_.next(record) || record.position != position || record.type != change_.type->number) {
      throw damaged_store(fmt::format("a change of commit '{}' is missing", commit_->id));
    }
    ticker_.tick();
    change_ = {change_.type, record.op, record.id, record.before, record.after};
  } while (!selection_.wants(change_));
  return true;
}

bool CommitReader::send(Block block, ChangeSink& sink, PageBudget& budget) {
  if (!first_page_) block.schema_changes.clear();
  sink.begin_block(block);
  for (; ready_ && budget.fits(change_); ready_ = advance()) {
    budget.spend(change_);
    sink.change(change_);
  }
  sink.end_block();
  return !ready_;
}

void CommitReader::send_whole(const store::CommitRow& commit, ChangeSink& sink) {
  PageBudget unlimited;
  open(commit);
  send(block_of(commit), sink, unlimited);
}

}  // namespace omnigraph
