#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_map>

#include "lib/state/boundary.hpp"
#include "lib/state/log_merge.hpp"
#include "lib/state/scan_plan.hpp"
#include "lib/state/selection.hpp"
#include "lib/state/transaction.hpp"
#include "lib/value/conversion.hpp"
#include "omnigraph/error.hpp"
#include "store/index/versions.hpp"

namespace omnigraph {

/// The graph as it is at one commit. An image that it gives has the shape of the Type that was
/// asked for, which may be from a later catalog, and lasts until the next image is taken from
/// this State.
class State {
 public:
  /// `catalog` is the commit's own by default.
  State(Reading& tx, const store::CommitRow& commit, std::shared_ptr<const Catalog> catalog = {});
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  [[nodiscard]] Reading& tx() { return tx_; }
  [[nodiscard]] const store::View& view() const { return view_; }
  [[nodiscard]] const Catalog& catalog() const { return *catalog_; }
  [[nodiscard]] const std::shared_ptr<const Catalog>& shared_catalog() const { return catalog_; }

  void set_rounding(Rounding rounding) { rounding_ = rounding; }

  /// Both are cheapest when called in the order of a commit's changes.
  [[nodiscard]] MaybeImage find(const Type& type, std::string_view id);
  [[nodiscard]] bool contains(const Type& type, std::string_view id) {
    return locate(type, id).has_value();
  }

  /// Visits the entities whose values in `type.indexes[index]` are `tuple`, until told to stop.
  /// Returns how many candidates that took.
  std::uint64_t holders(const Type& type, std::size_t index, std::string_view tuple,
                        const std::function<bool(std::string_view id, Image image)>& visit);
  /// False if it can tell from the index alone that there are fewer than two.
  [[nodiscard]] bool may_have_several_holders(const Type& type, std::size_t index,
                                              std::string_view tuple);

  /// Sends the entities of `type` that `selection` passes, as inserts or deletes.
  void send_all(const Type& type, Op op, ChangeSink& sink, const Selection& selection = {});
  /// Visits the entities from the id `from` on, in id order, until `visit` returns false. For a
  /// page or so that is cheaper than a Scan.
  void browse(const Type& type, std::string_view from,
              const std::function<bool(std::string_view id, Image image)>& visit);
  /// At least the position of every entity of `type`.
  [[nodiscard]] store::PositionSet positions_of(const Type& type) {
    return planner_.plan(type.number).positions;
  }

  /// From now on, each whole scan that met much that is dead leaves a live set, for a writer to
  /// save.
  void gather_live_sets() { gathering_ = true; }
  [[nodiscard]] std::map<TypeNumber, store::PositionSet>& live_sets() { return live_sets_; }

  /// The entities of one type, in id order.
  class Scan {
   public:
    Scan(State& state, const Type& type) : Scan{state, type, state.planner_.plan(type.number)} {}

    [[nodiscard]] bool next();
    /// Lasts until the next call of `next`.
    [[nodiscard]] std::string_view id() const { return merge_.id(); }
    [[nodiscard]] Image image() {
      return state_.shaped(type_, id(), position(), merge_.after_image());
    }
    [[nodiscard]] store::Position position() const { return merge_.position(); }

   private:
    Scan(State& state, const Type& type, ScanPlan plan);

    State& state_;
    const Type& type_;
    std::uint64_t effort_;  ///< About how many records' worth of work the scan is.
    LogMerge merge_;
    store::PositionSet live_;
    activity::Ticker ticker_;
  };

 private:
  std::optional<store::Version> locate(const Type& type, std::string_view id);
  Image shaped(const Type& type, std::string_view id, store::Position position, Image stored);
  std::size_t age_at(const Type& type, store::Seq seq);
  std::vector<store::Position> format_1_candidates(std::int64_t hash);

  Reading& tx_;
  store::View view_;
  std::shared_ptr<const Catalog> catalog_;
  ScanPlanner planner_;
  store::LogFetcher log_;
  std::optional<store::VersionCursor> cursor_;
  TypeNumber cursor_type_{};
  std::string found_;
  std::string scratch_;
  Rounding rounding_ = Rounding::refuse;
  std::optional<bool> has_lookups_;
  std::unordered_map<store::Seq, store::Seq> catalog_of_commit_;
  std::map<std::pair<store::Seq, TypeNumber>, std::size_t> age_in_catalog_;
  bool gathering_ = false;
  std::map<TypeNumber, store::PositionSet> live_sets_;
};

/// How many entities of each type there are at `commit`, from the counts of its chain. With an
/// `ancestor` on that chain, it is how many more than there, and wraps around for fewer.
[[nodiscard]] std::map<TypeNumber, std::uint64_t> count_entities(
    Reading& tx, const store::CommitRow& commit, store::Seq ancestor = store::Seq::none);

}  // namespace omnigraph
