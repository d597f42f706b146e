#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "lib/merge/reconciler.hpp"
#include "lib/refs/heads.hpp"
#include "lib/state/ancestry.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/state/schema_line.hpp"
#include "lib/state/touched.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph {
namespace {

/// The three sides of a merge, which each read in whatever schema a Type asks for.
class Merge {
 public:
  Merge(Reading& tx, Write& write, const store::CommitRow& source,
        const std::vector<store::Seq>& bases, const Reconciling& how)
      : tx_{tx}, write_{write}, source_{source}, theirs_{tx, source}, reconciler_{write, how} {
    for (const store::Seq seq : bases) {
      require_state(base_commits_.emplace_back(tx.commit_at(seq)), store::Retention::merge_base);
      // No edit can mend a base, and none of its values goes into the result.
      bases_.emplace_back(tx, base_commits_.back()).set_rounding(Rounding::leave);
    }
  }

  void run() {
    if (source_.catalog != write_.parent().catalog) find_edits_of_what_is_dropped();
    TouchedEntities touched = touched_by(source_);
    activity::begin("comparing entities");
    for (const Type* type : write_.catalog().change_order()) {
      for (LogMerge ids = touched.take_ids(type->number); ids.next(); ticker_.tick()) {
        const std::string_view id = ids.id();
        const MaybeImage theirs = theirs_.find(*type, id);
        const MaybeImage ours = write_.base().find(*type, id);
        if (theirs != ours) reconciler_.reconcile(*type, id, {in_bases(*type, id), ours, theirs});
      }
    }
    reconciler_.finish();
  }

 private:
  TouchedEntities touched_by(const store::CommitRow& head) {
    TouchedEntities touched{tx_};
    for (const store::CommitRow& base : base_commits_) touched.add_between(base, head);
    return touched;
  }

  std::span<const MaybeImage> in_bases(const Type& type, std::string_view id) {
    base_images_.clear();
    for (State& base : bases_) base_images_.push_back(base.find(type, id));
    return base_images_;
  }

  // In the newer schema such an edit would look like none, and be lost in silence.
  void find_edits_of_what_is_dropped() {
    const bool we_dropped = source_.catalog < write_.parent().catalog;
    const store::CommitRow& head = we_dropped ? source_ : write_.parent();
    State editor{tx_, head};
    TouchedEntities touched = touched_by(head);
    for (const Type* type : editor.catalog().change_order()) {
      const Type* kept = write_.catalog().find(*type);
      std::vector<Slot> dropped;
      if (kept != nullptr)
        std::ranges::set_difference(kept->dropped_slots, type->dropped_slots,
                                    std::back_inserter(dropped));
      if (kept != nullptr && dropped.empty()) continue;
      for (LogMerge ids = touched.take_ids(type->number); ids.next(); ticker_.tick()) {
        const std::string_view id = ids.id();
        const MaybeImage image = editor.find(*type, id);
        const auto bases = in_bases(*type, id);
        const auto differs = [&](auto value_of) {
          return std::ranges::any_of(
              bases, [&](MaybeImage base) { return value_of(base) != value_of(image); });
        };
        std::vector<Slot> edited;
        std::ranges::copy_if(dropped, std::back_inserter(edited), [&](Slot slot) {
          return differs([&](MaybeImage any) { return Fields{any.value_or("")}[slot]; });
        });
        // Deleting the entity loses nothing that the drop would have kept.
        if (!image || (kept != nullptr ? edited.empty() : !differs(std::identity{}))) continue;
        const MaybeImage gone = kept != nullptr ? MaybeImage{""} : std::nullopt;
        reconciler_.edited_and_dropped(
            *type, id, {bases, we_dropped ? gone : image, we_dropped ? image : gone}, edited,
            we_dropped ? Side::ours : Side::theirs);
      }
    }
  }

  Reading& tx_;
  Write& write_;
  const store::CommitRow& source_;
  State theirs_;
  std::vector<store::CommitRow> base_commits_;
  std::deque<State> bases_;
  std::vector<MaybeImage> base_images_;
  Reconciler reconciler_;
  activity::Ticker ticker_;
};

}  // namespace

std::string_view name_of(MergeResult::Outcome outcome) {
  static constexpr std::array<std::string_view, 3> names{"already_up_to_date", "fast_forward",
                                                         "merged"};
  return names.at(static_cast<std::size_t>(outcome));
}

MergeResult merge_branch(Graph& graph, const MergeRequest& request) {
  using Outcome = MergeResult::Outcome;
  Writing tx{graph};
  Write write{tx, request, "branch merge", Problems::As::conflicts};
  const store::Branch source = branch_named(tx, request.source);
  if (source.lane == write.branch().lane) {
    throw Error{ErrorKind::bad_request,
                fmt::format("cannot merge branch '{}' into itself", source.name),
                "name the target with --into"};
  }
  require_head(tx, source, request.if_source);
  const store::CommitRow head = tx.commit_at(source.head);
  const std::vector<store::Seq> bases = merge_bases(tx, head.seq, write.parent().seq);
  if (bases.at(0) == head.seq) {
    write.abandon();
    return {Outcome::already_up_to_date, head.id, {}};
  }
  write.set_merged_parent(head);
  if (const store::Seq newer = newer_catalog(tx, write.parent(), head);
      newer != write.parent().catalog)
    write.take_schema(newer);
  Merge{tx, write, head, bases, request.reconciling}.run();
  const auto commit = write.finish();
  tx.commit();
  return {bases[0] == write.parent().seq ? Outcome::fast_forward : Outcome::merged, head.id,
          commit};
}

}  // namespace omnigraph
