#include "lib/write/write.hpp"

#include <fmt/core.h>

#include "lib/feed/commit_reader.hpp"
#include "lib/history/names.hpp"
#include "lib/journal/chain.hpp"
#include "lib/text/json.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/time.hpp"
#include "lib/text/ulid.hpp"
#include "lib/text/words.hpp"
#include "lib/write/branches.hpp"
#include "lib/write/inspector.hpp"
#include "lib/write/preview.hpp"

namespace omnigraph {

constexpr std::uint32_t changes_per_writeback = 65'536;

/// All that holds a statement open, and so must go before the transaction ends.
struct Write::Draft {
  Draft(Graph& graph, const store::CommitRow& parent, store::Lane lane, Problems& problems)
      : base{graph, parent},
        log{graph.db()},
        versions{graph.db(), lane},
        inspector{base.catalog(), problems} {}

  State base;
  store::LogWriter log;
  store::VersionWriter versions;
  Inspector inspector;

  const Type* replaced_type = nullptr;
  std::optional<State::Scan>
      stored;  ///< At the next entity of the replaced type, while it has one.
};

Write::Write(Graph& graph, const WriteOptions& options, std::string tool, Problems::As problems_as,
             const std::optional<std::string>& create_from)
    : graph_{graph},
      options_{options},
      tool_{std::move(tool)},
      transaction_{graph.store()},
      problems_{problems_as} {
  store::Database& db = graph.db();
  commit_.actor = checked_label(options.actor, "actor");
  commit_.message = checked_label(options.message, "message");
  created_branch_ = create_from && !store::find_live_branch(db, trimmed(options.branch));
  if (created_branch_)
    add_branch(graph, options.branch, create_from.value_or(""), commit_.actor, tool_);
  branch_ = branch_named(graph, options.branch);
  require_head(graph, branch_, options.if_commit);

  parent_ = store::commit_at(db, branch_.head);
  commit_.seq = store::Seq{static_cast<std::int64_t>(store::last_seq(db)) + 1};
  commit_.lane = branch_.lane;
  commit_.branch = branch_.name;
  commit_.parent = parent_.seq;
  commit_.parent_id = parent_.id;
  commit_.version = parent_.version + 1;
  commit_.catalog = parent_.catalog;
  draft_ = std::make_unique<Draft>(graph, parent_, branch_.lane, problems_);
  catalog_ = draft_->base.shared_catalog();
  if (options.preview != nullptr)
    preview_ = std::make_unique<Preview>(graph, options.preview_filter);
}

Write::~Write() = default;

State& Write::base() {
  return draft_->base;
}

void Write::replace_all(const Type& type) {
  remove_skipped(std::nullopt);
  draft_->replaced_type = &type;
  draft_->inspector.excuse_sources_without_edges();
  if (!draft_->stored.emplace(draft_->base, type).next()) draft_->stored.reset();
}

void Write::remove_skipped(std::optional<std::string_view> up_to) {
  auto& stored = draft_->stored;
  while (stored && (!up_to || stored->id() < *up_to)) {
    record(*draft_->replaced_type, stored->id(), stored->image(), std::nullopt, 0);
    if (!stored->next()) stored.reset();
  }
}

bool Write::put(const Type& type, std::string_view id, MaybeImage image, std::uint64_t line) {
  const bool replacing = draft_->replaced_type == &type;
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
  draft.log.add(entry);
  if (ordinal % changes_per_writeback == changes_per_writeback - 1) transaction_.start_writeback();
  draft.versions.add(entry);
  draft.inspector.add(entry, line);
  if (commit_.runs.empty() || commit_.runs.back().type != type.number)
    commit_.runs.push_back({type.number, {}});
  commit_.runs.back().counts.count(change.op);
  commit_.counts.count(change.op);
  if (preview_) preview_->add(change);
}

const std::vector<store::Run>& Write::runs() {
  remove_skipped(std::nullopt);
  return commit_.runs;
}

void Write::set_merged_parent(const store::CommitRow& merged) {
  commit_.merged = merged.seq;
  commit_.merged_parent_id = merged.id;
}

void Write::set_schema(std::string source, const std::vector<Lineage>& lineages,
                       std::optional<std::string> boundary) {
  commit_.catalog = commit_.seq;
  commit_.boundary = std::move(boundary);
  store::insert_catalog(graph_.db(), commit_.seq, {std::move(source), encode_lineages(lineages)});
}

std::string Write::validate() {
  // A graph with conflicts is no result, and checking it would only add noise.
  if (problems_.are_conflicts()) problems_.throw_if_any();
  store::Database& db = graph_.db();
  draft_->log.flush();
  draft_->versions.flush();
  State result{db, store::view_of(db, commit_), catalog_};
  std::string digest = draft_->inspector.finish(db, draft_->base, result, commit_.seq);
  problems_.throw_if_any();
  return digest;
}

std::optional<Commit> Write::finish(const std::function<void()>& also) {
  remove_skipped(std::nullopt);
  const std::string digest = validate();
  if (preview_) {
    abandon();
    return std::nullopt;
  }
  draft_.reset();

  store::Database& db = graph_.db();
  commit_.id = new_ulid();
  commit_.created_at = now_micros();
  store::insert_commit(db, commit_);
  store::move_head(db, commit_.lane, commit_.seq);
  append_event(db, mutation_event(tool_, commit_, tags_of(commit_, *catalog_), digest));
  if (also) also();
  transaction_.commit();
  return commit_;
}

void Write::abandon() {
  draft_.reset();
  // Give up the turn first, so that a slow reader of the preview holds up no writer.
  transaction_.rollback();
  if (preview_) preview_->send({.from_id = parent_.id, .catalog = catalog_}, *options_.preview);
}

void require_head(Graph& graph, const store::Branch& branch,
                  const std::optional<std::string>& expected) {
  if (!expected) return;
  try {
    if (resolve_commit(graph, *expected, branch.name).seq == branch.head) return;
  } catch (const Error& error) {
    if (error.kind != ErrorKind::not_found) throw;
  }
  const std::string actual = store::commit_at(graph.db(), branch.head).id;
  throw Error{
      ErrorKind::precondition,
      fmt::format("precondition failed on branch '{}': expected head '{}' but current is {}",
                  branch.name, *expected, actual),
      "nothing was written; look at the newer commits, then try again",
      compact({{"precondition_failure", {{"expected", *expected}, {"actual", actual}}}})};
}

std::optional<std::string> checked_label(const std::optional<std::string>& text,
                                         std::string_view what) {
  if (!text || text->empty()) return std::nullopt;
  if (!is_utf8(*text))
    throw Error{ErrorKind::bad_request, fmt::format("the {} is not UTF-8 text", what)};
  return text;
}

}  // namespace omnigraph
