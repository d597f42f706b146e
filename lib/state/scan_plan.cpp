#include "lib/state/scan_plan.hpp"

#include "store/index/live_sets.hpp"
#include "store/index/versions.hpp"

namespace omnigraph {

ScanPlan ScanPlanner::plan(TypeNumber type) {
  store::LiveSet saved = store::newest_live_set(tx_.db(), view_, type);
  const auto commits = static_cast<std::uint64_t>(version_ - tx_.commit_at(saved.seq).version);
  if (saved.seq < walked_after_) {
    // One step through the index for each commit wastes about a tenth of what reading those costs.
    if (auto found = from_index(type, commits)) return {std::move(*found), commits};
    walk_back_to(saved.seq);
  }
  std::uint64_t records = saved.positions.size();
  std::uint64_t entities = records;
  for (const auto& [first, counts] : runs_[type]) {
    if (store::seq_of(first) <= saved.seq) continue;
    saved.positions.add_run(first, counts.total());
    records += counts.total();
    entities += counts.inserts - counts.deletes;
  }
  // Few entities that changed often, or a history that cleanup has thinned out.
  if (records > 4 * entities) {
    if (auto found = from_index(type, records / 2)) return {std::move(*found), commits};
  }
  return {std::move(saved.positions), commits};
}

std::optional<store::PositionSet> ScanPlanner::from_index(TypeNumber type,
                                                          std::uint64_t most_steps) {
  store::PositionSet positions;
  const bool whole = store::VersionCursor{tx_.db(), view_, type}.scan(
      "", most_steps, [&](std::string_view, store::Position position) {
        positions.add(position);
        return true;
      });
  return whole ? std::optional{std::move(positions)} : std::nullopt;
}

void ScanPlanner::walk_back_to(store::Seq after) {
  tx_.scan_chain(view_, after, [&](const store::CommitRow& commit) {
    for (const auto& [type, counts] : commit.runs)
      runs_[type].push_back({commit.start_of(type), counts});
    return commit.seq < walked_after_;
  });
  walked_after_ = after;
}

}  // namespace omnigraph
