#include "lib/feed/commit_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "lib/text/json_text.hpp"

namespace omnigraph {
namespace {

constexpr std::uint64_t page_bytes = std::uint64_t{4} << 20;

// About the size of the change as JSON.
std::uint64_t weight_of(const Change& change) {
  std::uint64_t names = 0;
  for (const Property& property : change.type->properties) names += property.name.size() + 4;
  return 160 + change.id.size() + change.before.size() + change.after.size() +
         names * (change.op == Op::update ? 2 : 1);
}

Error refusal(const store::CommitRow& commit, std::string_view reason, const std::string& message) {
  return {ErrorKind::conflict, message, "take a baseline with 'omnigraph changes baseline'",
          fmt::format(R"({{"change_diff_refusal":{{"reason":"{}","graph_commit_id":{}{}}}}})",
                      reason, json_string(commit.id),
                      commit.boundary ? R"(,"type_name":)" + json_string(*commit.boundary) : "")};
}

}  // namespace

Selection::Selection(Graph& graph, Filter filter) : filter_{std::move(filter)} {
  if (filter_.principal == "") throw Error{ErrorKind::bad_request, "the principal is empty"};
  for (const std::string& name : filter_.types) {
    for (const TypeNumber number : graph.catalog()->ever_named(name)) types_.insert(number);
  }
}

std::vector<Rename> Selection::renames(const Catalog& before, const Catalog& after) const {
  std::vector<Rename> found;
  for (const Type* type : after.change_order()) {
    const Type* old = before.find(type->number);
    if (old != nullptr && old->name != type->name && has(*type)) {
      found.push_back({type->id, old->name, type->name});
    }
  }
  return found;
}

bool PageBudget::fits(const Change& change) const {
  return !paging_.one_page || changes_ == 0 ||
         (changes_ < paging_.limit && bytes_ + weight_of(change) <= page_bytes);
}

void PageBudget::spend(const Change& change) {
  if (!paging_.one_page) return;
  ++changes_;
  bytes_ += weight_of(change);
}

Error gap_at(const store::CommitRow& commit, std::string_view cursor) {
  return {ErrorKind::gap, fmt::format("change feed gap at commit '{}'", commit.id),
          "cleanup has reclaimed it; take a baseline with 'omnigraph changes baseline'",
          fmt::format(R"({{"change_feed_gap":{{{}"first_unreadable_commit_id":{}}}}})",
                      cursor.empty() ? "" : fmt::format(R"("cursor":"{}",)", cursor),
                      json_string(commit.id))};
}

Error boundary_at(const store::CommitRow& commit) {
  return refusal(commit, "schema_boundary",
                 fmt::format("commit '{}' is a schema boundary: it changes the shape of type '{}'",
                             commit.id, commit.boundary.value_or("")));
}

std::optional<Error> unreadable(const store::CommitRow& commit) {
  if (commit.seq == store::Seq::root) {
    return refusal(commit, "parentless_commit",
                   fmt::format("commit '{}' has no first parent, and so no diff", commit.id));
  }
  if (commit.reclaimed()) return gap_at(commit);
  if (commit.boundary) return boundary_at(commit);
  return std::nullopt;
}

CommitReader::CommitReader(Graph& graph, const Filter& filter)
    : graph_{graph}, selection_{graph, filter} {}

Block CommitReader::block_of(const store::CommitRow& commit) {
  Block block{.cause = commit, .catalog = graph_.catalog(commit.catalog)};
  if (commit.sets_catalog() && commit.parent_id) {
    const auto before = graph_.catalog(store::commit_at(graph_.db(), commit.parent).catalog);
    block.renamed_types = selection_.renames(*before, *block.catalog);
  }
  return block;
}

void CommitReader::open(const store::CommitRow& commit, std::uint32_t ordinal) {
  commit_ = &commit;
  catalog_ = graph_.catalog(commit.catalog);
  next_run_ = run_end_ = 0;
  next_ = ordinal;
  positioned_ = false;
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
    if (next_ < run_end_ && any_op && selection_.has(*change_.type)) return true;
    next_ = std::max(next_, run_end_);
    positioned_ = false;
  }
  return false;
}

bool CommitReader::advance() {
  store::LogRecord record;
  do {
    if (next_ >= run_end_ && !enter_next_run()) return false;
    const auto position = store::position_of(commit_->seq, static_cast<std::uint32_t>(next_++));
    if (!scan_) scan_.emplace(graph_.db());
    if (!std::exchange(positioned_, true)) scan_->seek(position);
    if (!scan_->next(record) || record.position != position ||
        record.type != change_.type->number) {
      throw damaged_store(fmt::format("a change of commit '{}' is missing", commit_->id));
    }
    ticker_.tick();
  } while (!selection_.has(record.op));
  change_ = {change_.type, record.op, record.id, record.before, record.after};
  return true;
}

bool CommitReader::send(const Block& block, ChangeSink& sink, PageBudget& budget) {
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
