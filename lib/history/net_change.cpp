#include "lib/history/net_change.hpp"

#include <algorithm>
#include <map>

#include "lib/state/boundary.hpp"
#include "lib/state/schema_line.hpp"
#include "lib/state/state.hpp"
#include "lib/state/touched.hpp"
#include "lib/value/conversion.hpp"
#include "lib/value/entity_key.hpp"

namespace omnigraph {
namespace {

/// A type at the two ends of a diff; null at an end that lacks it.
struct TypeAtEnds {
  const Type* from = nullptr;
  const Type* to = nullptr;
};

// Whether a diff that runs back in time brings back a property that was dropped.
bool regains_properties(const Type& newer, const Type& older) {
  return std::ranges::any_of(older.properties, [&](const Property& property) {
    return std::ranges::binary_search(newer.dropped_slots, property.slot);
  });
}

// An image of the `newer` type in the slots of the `older`. No conversion runs backwards, so a
// value takes the spelling of `old_image` if that converts to it, and otherwise stays as it is.
std::string in_older_shape(const Type& newer, Image image, const Type& older, std::string_view id,
                           Image old_image) {
  std::string scratch;
  const Fields converted{converted_image(newer, older.retypings.size(), id, old_image, scratch)};
  const Fields values{image};
  const Fields old_values{old_image};
  Fields shaped;
  for (Slot slot = 0; slot < older.slot_count; ++slot) {
    shaped.set(slot, !values[slot].empty() && values[slot] == converted[slot] ? old_values[slot]
                                                                              : values[slot]);
  }
  return shaped.packed();
}

class NetChange {
 public:
  NetChange(Reading& tx, const store::CommitRow& from, const store::CommitRow& to,
            const Selection& selection)
      : tx_{tx},
        selection_{selection},
        backwards_{newer_catalog(tx, from, to) != to.catalog},
        before_{tx, from},
        after_{tx, to},
        touched_{tx} {
    const bool one_commit = to.parent == from.seq && to.sets_catalog();
    block = {.from_id = from.id,
             .to_id = to.id,
             .renamed_types = selection.renames(before_.catalog(), after_.catalog()),
             .catalog = after_.shared_catalog(),
             .schema_changes = selection.steps(before_.catalog(), after_.catalog(),
                                               one_commit ? Span::one_commit : Span::any),
             .catalog_id = tx.catalog_id(to.catalog)};
    if (selection.filter().ids.empty()) touched_.add_between(from, to);
  }

  Block block;

  /// The selected types, by the prefix of their entity keys.
  [[nodiscard]] std::map<std::string, TypeAtEnds> types() const {
    std::map<std::string, TypeAtEnds> types;
    for (const Type* type : after_.catalog().change_order()) {
      if (selection_.has(*type))
        types[entity_key(*type, "")] = {before_.catalog().find(*type), type};
    }
    for (const Type* type : before_.catalog().change_order()) {
      const bool told = std::ranges::any_of(
          block.schema_changes, [&](const SchemaStep& step) { return step.type_id == type->id; });
      if (selection_.has(*type) && after_.catalog().find(*type) == nullptr && !told)
        types[entity_key(*type, "")] = {type, nullptr};
    }
    return types;
  }

  /// Offers the type's changes from the id `first` on, until `take` returns false.
  bool scan(TypeAtEnds ends, std::string_view first,
            const std::function<bool(const Change&)>& take) {
    const Type& type = ends.to != nullptr ? *ends.to : *ends.from;
    if (!selection_.filter().ids.empty()) {
      return std::ranges::all_of(selection_.ids_of(type), [&](const std::string& id) {
        return id < first || compare(ends, id, take);
      });
    }
    store::PositionSet positions = touched_.take(type.number);
    // A step logs no changes, so here entities differ that no commit touched.
    if (ends.to == nullptr) positions.add_all(before_.positions_of(type));
    if (ends.from == nullptr ||
        (ends.to != nullptr && backwards_ && regains_properties(*ends.from, *ends.to))) {
      positions.add_all(after_.positions_of(type));
    }
    for (LogMerge ids{tx_, type.number, std::move(positions), LogMerge::Want::ids, first};
         ids.next(); ticker_.tick()) {
      if (!compare(ends, ids.id(), take)) return false;
    }
    return true;
  }

 private:
  bool compare(TypeAtEnds ends, std::string_view id,
               const std::function<bool(const Change&)>& take) {
    const Type& type = ends.to != nullptr ? *ends.to : *ends.from;
    const MaybeImage now = ends.to != nullptr ? after_.find(type, id) : std::nullopt;
    MaybeImage old =
        ends.from != nullptr ? before_.find(backwards_ ? *ends.from : type, id) : std::nullopt;
    if (old && backwards_ && ends.to != nullptr)
      old = reshaped_ = in_older_shape(*ends.from, *old, type, id, now.value_or(""));
    const Change change{&type, op_between(old, now), id, old.value_or(""), now.value_or("")};
    return old == now || !selection_.wants(change) || take(change);
  }

  Reading& tx_;
  const Selection& selection_;
  bool backwards_;  ///< `from` has the newer schema.
  State before_;
  State after_;
  TouchedEntities touched_;
  std::string reshaped_;
  activity::Ticker ticker_;
};

}  // namespace

void require_no_boundary(Reading& tx, const store::CommitRow& from, const store::CommitRow& to,
                         const Filter& filter) {
  const store::Seq newer = newer_catalog(tx, from, to);
  const auto commits = schema_commits_between(tx, std::min(from.catalog, to.catalog), newer);
  for (const store::CommitRow& commit : commits.value_or(std::vector<store::CommitRow>{})) {
    if (const auto error = boundary_at(tx, commit, filter)) throw Error{*error};
  }
}

std::optional<std::string> diff_states(Reading& tx, const store::CommitRow& from,
                                       const store::CommitRow& to, const Selection& selection,
                                       ChangeSink& sink, PageBudget budget,
                                       std::string_view start) {
  NetChange net{tx, from, to, selection};
  const auto types = net.types();
  if (!start.empty()) net.block.schema_changes.clear();
  activity::begin("comparing entities");
  sink.begin_block(net.block);
  std::optional<std::string> next;
  const auto take = [&](const Change& change) {
    if (!budget.fits(change)) {
      next = entity_key(*change.type, change.id);
      return false;
    }
    budget.spend(change);
    sink.change(change);
    return true;
  };
  for (const auto& [prefix, ends] : types) {
    const bool resumed_here = start.starts_with(prefix);
    if ((resumed_here || prefix > start) &&
        !net.scan(ends, resumed_here ? id_in_key(start) : "", take))
      break;
  }
  tx.confirm();
  sink.end_block();
  return next;
}

}  // namespace omnigraph
