#include "lib/write/write_path.hpp"

#include <fmt/format.h>

#include "lib/history/select.hpp"
#include "lib/journal/chain.hpp"
#include "lib/refs/heads.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/state/forgotten_keys.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "lib/text/ulid.hpp"
#include "lib/value/entity_key.hpp"
#include "lib/write/change_pipeline.hpp"
#include "lib/write/preview.hpp"
#include "lib/write/schema_checks.hpp"
#include "store/index/live_sets.hpp"

namespace omnigraph {
namespace {

constexpr std::uint32_t changes_per_writeback = 65'536;
const WriteOptions no_write_options;

Error misuse_of_write(std::string_view what) {
  return {ErrorKind::internal, fmt::format("a write was given {}", what),
          "nothing was written; this is a bug in the program"};
}

void check_date(std::int64_t date, const store::CommitRow& parent) {
  if (date > now_micros()) {
    throw Error{ErrorKind::bad_request,
                fmt::format("the date {} is in the future", readable_time(date)),
                "give an earlier one, with its time zone"};
  }
  if (date < parent.created_at && parent.seq != store::Seq::root) {
    throw Error{ErrorKind::bad_request,
                fmt::format("the date {} is before that of the branch's head, {}",
                            readable_time(date), readable_time(parent.created_at)),
                "history only grows at its end; put older data into a store of its own"};
  }
}

}  // namespace

/// All that holds a statement open, and so must go before the transaction ends.
struct Write::Draft {
  explicit Draft(Write& write)
      : base{write.tx_, write.parent_, write.catalog_},
        versions{write.tx_.db(), write.branch_.lane},
        pipeline{write.tx_.db(), write.seq(), *write.parent_catalog_, *write.catalog_,
                 write.problems_} {
    base.gather_live_sets();
    if (write.original_ != nullptr) base.set_rounding(Rounding::leave);
  }

  State base;
  store::VersionWriter versions;
  ChangePipeline pipeline;
  const Type* replaced_type = nullptr;
  /// At the next entity of the replaced type, while it has one.
  std::optional<State::Scan> stored;
};

Write::Write(Writing& tx, const WriteOptions& options, std::string tool, Problems::As problems_as,
             const std::optional<std::string>& create_from)
    : tx_{tx}, options_{options}, tool_{std::move(tool)}, problems_{problems_as} {
  commit_.actor = checked_label(options.actor, "actor");
  commit_.message = checked_label(options.message, "message");
  created_branch_ = create_from && !tx.find_live_branch(trimmed(options.branch));
  if (created_branch_)
    add_branch(tx, options.branch, create_from.value_or(""), commit_.actor, tool_);
  branch_ = branch_named(tx, options.branch);
  require_head(tx, branch_, options.if_commit);
  begin_at_head();
  if (options.date) check_date(*options.date, parent_);
}

Write::Write(Writing& tx, const store::CommitRow& original, std::string tool)
    : tx_{tx},
      options_{no_write_options},
      tool_{std::move(tool)},
      original_{&original},
      branch_{tx.branch_at(original.lane)} {
  commit_.actor = original.actor;
  commit_.message = original.message;
  begin_at_head();
}

void Write::begin_at_head() {
  parent_ = tx_.commit_at(branch_.head);
  commit_.seq = store::Seq{static_cast<std::int64_t>(tx_.last_seq()) + 1};
  commit_.lane = branch_.lane;
  commit_.branch = branch_.name;
  commit_.parent = parent_.seq;
  commit_.parent_id = parent_.id;
  commit_.version = parent_.version + 1;
  commit_.catalog = commit_.parent_catalog = parent_.catalog;
  catalog_ = parent_catalog_ = tx_.catalog(parent_.catalog);
  begin_draft();
}

void Write::begin_draft() {
  draft_.reset();
  draft_ = std::make_unique<Draft>(*this);
}

Write::~Write() = default;

State& Write::base() {
  return draft_->base;
}

void Write::require_order(const Type& type, std::string_view id) {
  key_.clear();
  append_entity_key(key_, type, id);
  if (key_ <= last_key_) throw misuse_of_write(fmt::format("{} '{}' out of order", type.name, id));
  const Type* own = catalog_->find(type.number);
  if (own != &type &&
      (own == nullptr || own->slot_count != type.slot_count || own->retypings != type.retypings)) {
    throw misuse_of_write(fmt::format("type {} of another schema", type.name));
  }
  last_key_.swap(key_);
}

void Write::replace_all(const Type& type) {
  require_order(type, "");
  remove_skipped(std::nullopt);
  draft_->replaced_type = &catalog_->at(type.number);
  if (!draft_->stored.emplace(draft_->base, *draft_->replaced_type).next()) draft_->stored.reset();
}

void Write::remove_skipped(std::optional<std::string_view> up_to) {
  auto& stored = draft_->stored;
  while (stored && (!up_to || stored->id() < *up_to)) {
    record(*draft_->replaced_type, stored->id(), stored->image(), std::nullopt, 0);
    if (!stored->next()) stored.reset();
  }
}

bool Write::put(const Type& type, std::string_view id, MaybeImage image, std::uint64_t line) {
  require_order(type, id);
  const bool replacing =
      draft_->replaced_type != nullptr && draft_->replaced_type->number == type.number;
  remove_skipped(replacing ? std::optional{id} : std::nullopt);
  auto& stored = draft_->stored;
  const bool at_stored = stored && stored->id() == id;
  const MaybeImage before = at_stored   ? stored->image()
                            : replacing ? std::nullopt
                                        : draft_->base.find(type, id);
  if (before != image) record(type, id, before, image, line);
  if (at_stored && !stored->next()) stored.reset();
  return before.has_value();
}

void Write::record(const Type& type, std::string_view id, MaybeImage before, MaybeImage after,
                   std::uint64_t line) {
  Draft& draft = *draft_;
  const std::uint64_t count = commit_.counts.total();
  if (count == UINT32_MAX) throw over_limit("commit_changes", count, count + 1, "split the input");
  const auto ordinal = static_cast<std::uint32_t>(count);
  const Change change{&type, op_between(before, after), id, before.value_or(""),
                      after.value_or("")};
  const store::LogRecord entry{store::position_of(commit_.seq, ordinal),
                               type.number,
                               change.op,
                               id,
                               change.before,
                               change.after};

  if (ordinal % changes_per_writeback == changes_per_writeback - 1) tx_.start_writeback();
  draft.versions.add(entry);
  draft.pipeline.add(entry, line);
  if (commit_.runs.empty() || commit_.runs.back().type != type.number)
    commit_.runs.push_back({type.number, {}});
  commit_.runs.back().counts.count(change.op);
  commit_.counts.count(change.op);
  if (watcher_) watcher_(change, line);
  if (options_.preview != nullptr) preview().add(change);
}

const std::vector<store::Run>& Write::runs() {
  remove_skipped(std::nullopt);
  if (draft_->replaced_type != nullptr)
    last_key_ = std::max(last_key_, entity_key(*draft_->replaced_type, "\xFF"));
  return commit_.runs;
}

void Write::set_merged_parent(const store::CommitRow& merged) {
  commit_.merged = merged.seq;
  commit_.merged_parent_id = merged.id;
}

void Write::set_schema(std::string source, const SchemaPlan& plan) {
  require_supported(plan);
  require_newest_schema(tx_, branch_);
  set_schema(std::move(source), plan.lineages);
  ForgottenKeys{tx_}.require_still_known(*parent_catalog_, *catalog_);
}

void Write::set_schema(std::string source, const std::vector<Lineage>& lineages) {
  store::insert_catalog(tx_.db(), commit_.seq,
                        {std::move(source), encode_lineages(lineages), encode_retypings(lineages)});
  take_schema(commit_.seq);
}

void Write::take_schema(store::Seq catalog) {
  if (!last_key_.empty() || commit_.changes_schema) throw misuse_of_write("a schema too late");
  commit_.catalog = catalog;
  commit_.changes_schema = true;
  catalog_ = tx_.catalog(catalog);
  commit_.boundary = boundary_of(base(), *catalog_, span_of(commit_));
  // No reader converts the values before a reclaimed commit, which may be stale in a replay.
  if (original_ == nullptr || !original_->reclaimed()) require_no_rounding(base(), *catalog_);
  begin_draft();
}

// Made late, so that its filter may name what only the commit's own schema has.
Preview& Write::preview() {
  if (!preview_) preview_ = std::make_unique<Preview>(select(options_.preview_filter, *catalog_));
  return *preview_;
}

void Write::check() {
  remove_skipped(std::nullopt);
  draft_->versions.flush();
  digest_ = draft_->pipeline.finish_log();
  commit_.id = original_ != nullptr ? original_->id : new_ulid();
  commit_.created_at =
      original_ != nullptr ? original_->created_at : options_.date.value_or(now_micros());
  store::insert_commit(tx_.db(), commit_);
  State result{tx_, commit_, catalog_};
  if (original_ != nullptr) result.set_rounding(Rounding::leave);
  // The original of a replay may have been an overwrite, and nothing stored says so.
  const bool overwrites = draft_->replaced_type != nullptr || original_ != nullptr;
  draft_->pipeline.finish({draft_->base, result, &tx_.db(), &commit_, overwrites});
}

std::optional<Commit> Write::finish() {
  // A graph with conflicts is no result, and checking it would only add noise.
  if (problems_.are_conflicts()) problems_.throw_if_any();
  if (digest_.empty()) check();
  if (original_ == nullptr) problems_.throw_if_any();
  if (options_.preview != nullptr) {
    abandon();
    return std::nullopt;
  }
  for (auto& [type, positions] : draft_->base.live_sets())
    store::save_live_set(tx_.db(), parent_, type, positions);
  draft_.reset();
  store::move_head(tx_.db(), commit_.lane, commit_.seq);
  append_event(tx_.db(), mutation_event(tool_, commit_, tags_of(commit_, *catalog_), digest_));
  return commit_;
}

void Write::abandon() {
  draft_.reset();
  // Give up the turn first, so that a slow reader of the preview holds up no writer.
  tx_.rollback();
  if (options_.preview == nullptr) return;
  const Selection& selection = preview().selection();
  preview().send({.from_id = parent_.id,
                  .renamed_types = selection.renames(*parent_catalog_, *catalog_),
                  .catalog = catalog_,
                  .schema_changes = selection.steps(*parent_catalog_, *catalog_, span_of(commit_))},
                 *options_.preview);
}

}  // namespace omnigraph
