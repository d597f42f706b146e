#include "lib/write/merge.hpp"

#include <fmt/core.h>

#include <array>
#include <deque>

#include "lib/history/ancestry.hpp"
#include "lib/history/names.hpp"
#include "lib/history/touched.hpp"
#include "lib/write/write.hpp"

namespace omnigraph {
namespace {

void merge_entities(Graph& graph, Write& write, const store::CommitRow& source_head,
                    const std::vector<store::Seq>& base_commits) {
  State source{graph, source_head};
  std::deque<State> bases;
  TouchedEntities touched{graph};
  for (const store::Seq seq : base_commits) {
    const store::CommitRow base = store::commit_at(graph.db(), seq);
    require_state(base, store::Retention::merge_base);
    touched.add_between(bases.emplace_back(graph, base).view(), source.view());
  }
  touched.for_each([&](TypeNumber number, std::string_view id) {
    // The chains may have parted before a type was dropped.
    const Type* type = write.base().catalog().find(number);
    if (type == nullptr) return;
    const MaybeImage theirs = source.find(*type, id);
    const MaybeImage ours = write.base().find(*type, id);
    if (theirs == ours) return;
    // Where several bases disagree, neither side equals them all.
    bool they_changed = false;
    bool we_changed = false;
    bool was_there = false;
    for (State& base : bases) {
      const MaybeImage old = base.find(*type, id);
      they_changed = they_changed || old != theirs;
      we_changed = we_changed || old != ours;
      was_there = was_there || old;
    }
    if (they_changed && we_changed) {
      write.problems().add(divergence(*type, id, was_there, theirs && ours));
    } else if (they_changed) {
      write.put(*type, id, theirs);
    }
  });
}

class Undo : public ChangeSink {
 public:
  Undo(Write& write, const std::optional<std::string>& only_id)
      : write_{write}, only_id_{only_id} {}

  [[nodiscard]] bool any() const { return any_; }

  void change(const Change& change) override {
    if (only_id_ && change.id != *only_id_) return;
    any_ = true;
    const Type* type = write_.base().catalog().find(change.type->number);
    if (type == nullptr) {
      write_.problems().add({"its type has been dropped since", 0, "delete_vs_update", change.type,
                             std::string{change.id}});
      return;
    }
    const auto side = [&](Op absent_for, Image image, std::string& scratch) {
      return change.op == absent_for ? std::nullopt : MaybeImage{live_image(*type, image, scratch)};
    };
    const MaybeImage before = side(Op::insert, change.before, before_);
    const MaybeImage after = side(Op::remove, change.after, after_);
    if (const MaybeImage now = write_.base().find(*type, change.id); now == after) {
      write_.put(*type, change.id, before);
    } else {
      write_.problems().add(divergence(*type, change.id, after.has_value(), now && before));
    }
  }

 private:
  Write& write_;
  const std::optional<std::string>& only_id_;
  bool any_ = false;
  std::string before_;
  std::string after_;
};

}  // namespace

std::string_view name_of(MergeResult::Outcome outcome) {
  static constexpr std::array<std::string_view, 3> names{"already_up_to_date", "fast_forward",
                                                         "merged"};
  return names.at(static_cast<std::size_t>(outcome));
}

MergeResult merge_branch(Graph& graph, const MergeRequest& request) {
  using Outcome = MergeResult::Outcome;
  Write write{graph, request, "branch merge", Problems::As::conflicts};
  const store::Branch source = branch_named(graph, request.source);
  if (source.lane == write.branch().lane) {
    throw Error{ErrorKind::bad_request,
                fmt::format("cannot merge branch '{}' into itself", source.name),
                "name the target with --into"};
  }
  require_head(graph, source, request.if_source);
  const store::CommitRow head = store::commit_at(graph.db(), source.head);
  const std::vector<store::Seq> bases = merge_bases(graph.db(), head.seq, write.parent().seq);
  if (bases.at(0) == head.seq) {
    write.abandon();
    return {Outcome::already_up_to_date, head.id, {}};
  }
  write.set_merged_parent(head);
  merge_entities(graph, write, head, bases);
  return {bases[0] == write.parent().seq ? Outcome::fast_forward : Outcome::merged, head.id,
          write.finish()};
}

RevertResult revert_commit(Graph& graph, const RevertRequest& request) {
  Write write{graph, request, "commit revert", Problems::As::conflicts};
  const store::CommitRow commit = resolve_commit(graph, request.commit, request.branch);
  if (auto error = unreadable(commit)) {
    error->hint = "only a commit that has a diff can be reverted";
    throw Error{*error};
  }
  // Keeps alive the types that conflicts point to.
  const auto catalog = graph.catalog(commit.catalog);
  Undo undo{write, request.id};
  CommitReader{graph, request.filter}.send_whole(commit, undo);
  if (undo.any()) return {commit.id, write.finish()};
  if (request.id) {
    throw Error{
        ErrorKind::not_found,
        fmt::format("commit '{}' has no selected change to id '{}'", commit.id, *request.id),
        "'omnigraph commit changes' shows what it changed"};
  }
  write.abandon();
  return {commit.id, {}};
}

}  // namespace omnigraph
