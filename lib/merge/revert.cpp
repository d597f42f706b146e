#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/cursor/commit_reader.hpp"
#include "lib/history/select.hpp"
#include "lib/merge/reconciler.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/value/conversion.hpp"
#include "lib/value/ids.hpp"

namespace omnigraph {
namespace {

/// Merges each change's before image into the branch, with its after image as the base.
class Undo : public ChangeSink {
 public:
  Undo(Write& write, const RevertRequest& request)
      : write_{write},
        by_property_{request.reconciling.by_property},
        reconciler_{write, request.reconciling},
        unmatched_ids_{request.filter.ids} {}

  [[nodiscard]] bool any() const { return any_; }
  [[nodiscard]] const std::set<std::string>& unmatched_ids() const { return unmatched_ids_; }

  void change(const Change& change) override {
    any_ = true;
    std::erase_if(unmatched_ids_, [&](const std::string& typed) {
      return canonical_id(*change.type, typed) == change.id;
    });
    const MaybeImage before = change.op == Op::insert ? MaybeImage{} : change.before;
    const MaybeImage after = change.op == Op::remove ? MaybeImage{} : change.after;
    const Type* type = write_.catalog().find(*change.type);
    if (type == nullptr) {
      reconciler_.edited_and_dropped(*change.type, change.id, {{&after, 1}, std::nullopt, before},
                                     {}, Side::ours);
      return;
    }
    const auto shaped = [&](MaybeImage image, std::string& scratch) {
      return image ? MaybeImage{converted_image(*type, change.type->retypings.size(), change.id,
                                                *image, scratch)}
                   : std::nullopt;
    };
    const MaybeImage base = shaped(after, after_);
    const ThreeImages versions{
        {&base, 1}, write_.base().find(*type, change.id), shaped(before, before_)};
    if (!by_property_ && versions.ours != base &&
        (versions.ours == versions.theirs || versions.theirs == base)) {
      reconciler_.undone_already(*type, change.id, versions);
    } else {
      reconciler_.reconcile(*type, change.id, versions);
    }
  }

  void end_block() override { reconciler_.finish(); }

 private:
  Write& write_;
  bool by_property_;
  Reconciler reconciler_;
  std::set<std::string> unmatched_ids_;
  bool any_ = false;
  std::string before_;
  std::string after_;
};

void require_revertible(Reading& tx, const store::CommitRow& commit, const store::CommitRow& head) {
  const auto refuse = [](Error error) {
    error.hint = "only a commit that has a diff, and dropped no data, can be reverted";
    throw Error{error};
  };
  if (const auto error = obstacle_at(tx, commit, {.schema_changes = SchemaChanges::all}))
    refuse(*error);
  // Its changes do not hold what a step dropped, and a commit of steps alone has nothing to undo.
  if (const auto boundary = boundary_at(tx, commit, {})) {
    const auto steps = steps_between(*tx.catalog(commit.parent_catalog),
                                     *tx.catalog(commit.catalog), span_of(commit));
    const auto drop = std::ranges::find_if(steps, &SchemaStep::drops_data);
    if (drop != steps.end())
      refuse(boundary->reworded(
          fmt::format("commit '{}' dropped data: {}", commit.id, drop->text()), ""));
    if (commit.counts.total() == 0) refuse(*boundary);
  }
  if (newer_catalog(tx, commit, head) != head.catalog) {
    throw Error{
        ErrorKind::conflict,
        fmt::format("commit '{}' has a newer schema than branch '{}'", commit.id, head.branch),
        "merge the branch that has it first"};
  }
}

}  // namespace

RevertResult revert_commit(Graph& graph, const RevertRequest& request) {
  Writing tx{graph};
  Write write{tx, request, "commit revert", Problems::As::conflicts};
  const store::CommitRow commit = resolve_commit(tx, request.commit, request.branch);
  require_revertible(tx, commit, write.parent());
  Undo undo{write, request};
  CommitReader{tx, select_present(request.filter, write.catalog())}.send_whole(commit, undo);
  if (!undo.unmatched_ids().empty()) {
    throw Error{ErrorKind::not_found,
                fmt::format("commit '{}' has no selected change to id '{}'", commit.id,
                            *undo.unmatched_ids().begin()),
                "'omnigraph commit changes' shows what it changed"};
  }
  if (!undo.any()) {
    write.abandon();
    return {commit.id, {}};
  }
  const auto undoing = write.finish();
  tx.commit();
  return {commit.id, undoing};
}

}  // namespace omnigraph
