#include "lib/merge/reconciler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/escapes.hpp"
#include "lib/value/ids.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

// The conflict of two sides that each changed an entity.
Problem divergence(const Type& type, std::string_view id, bool was_there, bool on_both_sides) {
  const auto conflict = [&](std::string_view kind, std::string_view what) {
    return Problem{fmt::format("{} for id '{}'", what, id), 0, kind, &type, std::string{id}};
  };
  if (!on_both_sides) return conflict("delete_vs_update", "delete/update conflict");
  return was_there ? conflict("divergent_update", "divergent update")
                   : conflict("divergent_insert", "divergent insert");
}

}  // namespace

void Reconciling::add_resolution(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::size_t equals = text.rfind('=');
  const std::string_view side = text.substr(equals + 1);
  const bool for_one = equals != std::string_view::npos;
  if ((side != "ours" && side != "theirs") || (for_one && (colon == 0 || colon >= equals))) {
    throw Error{ErrorKind::usage,
                fmt::format("--resolve takes ours, theirs or TYPE:ID=ours|theirs, not '{}'", text)};
  }
  const Side given = side == "ours" ? Side::ours : Side::theirs;
  Side settled = given;
  if (for_one) {
    const std::string type{text.substr(0, colon)};
    const std::string id{text.substr(colon + 1, equals - colon - 1)};
    settled = winners.try_emplace({type, id}, given).first->second;
  } else {
    settled = winner.emplace(winner.value_or(given));
  }
  if (settled != given)
    throw Error{ErrorKind::usage,
                fmt::format("--resolve {} contradicts an earlier --resolve", text)};
}

Reconciler::Reconciler(Write& write, const Reconciling& how) : write_{write}, how_{how} {
  for (const auto& [entity, side] : how.winners) {
    const std::string typed = entity.first + ":" + entity.second;
    unused_.insert(typed);
    for (const TypeNumber number : write.catalog().meant_by(entity.first)) {
      const Type keyed{.key = write.catalog().lineage(number).key};
      const std::pair key{number, canonical_id(keyed, entity.second)};
      const Resolution& first =
          resolutions_.try_emplace(key, Resolution{side, typed}).first->second;
      if (first.winner != side) {
        throw Error{ErrorKind::usage,
                    fmt::format("--resolve gives both sides for one entity, as {} and as {}",
                                first.typed, typed)};
      }
    }
  }
}

std::optional<Side> Reconciler::resolve(const Type& type, std::string_view id) {
  const auto found = resolutions_.find({type.number, std::string{id}});
  if (found == resolutions_.end()) return how_.winner;
  unused_.erase(found->second.typed);
  return found->second.winner;
}

void Reconciler::reconcile(const Type& type, std::string_view id, const ThreeImages& versions) {
  Merged merged = merge_entity(type, versions, how_.by_property, Side::ours);
  const std::optional<Side> winner = merged.conflict ? resolve(type, id) : std::nullopt;
  if (winner == Side::theirs) merged = merge_entity(type, versions, how_.by_property, Side::theirs);
  if (merged.conflict && !winner) {
    const bool was_there =
        std::ranges::any_of(versions.bases, [](MaybeImage base) { return base.has_value(); });
    report(divergence(type, id, was_there, versions.ours && versions.theirs), versions,
           merged.clashes);
  } else if (merged.image != versions.ours) {
    write_.put(type, id, merged.image);
  }
}

void Reconciler::undone_already(const Type& type, std::string_view id,
                                const ThreeImages& versions) {
  if (resolve(type, id)) return;
  const Fields base{versions.bases[0].value_or("")};
  const Fields ours{versions.ours.value_or("")};
  std::vector<Slot> slots;
  for (Slot slot = 0; slot < type.slot_count; ++slot) {
    if (base[slot] != ours[slot]) slots.push_back(slot);
  }
  report(divergence(type, id, versions.bases[0].has_value(), versions.ours.has_value()), versions,
         slots);
}

void Reconciler::edited_and_dropped(const Type& type, std::string_view id,
                                    const ThreeImages& versions, const std::vector<Slot>& slots,
                                    Side dropper) {
  if (resolve(type, id) == dropper) return;
  report(
      {fmt::format("its {} has been dropped since; --resolve {} gives the edit up",
                   slots.empty() ? "type" : "property", dropper == Side::ours ? "ours" : "theirs"),
       0, "delete_vs_update", &type, std::string{id}},
      versions, slots);
}

void Reconciler::report(Problem problem, const ThreeImages& versions,
                        const std::vector<Slot>& slots) {
  auto& values = problem.values.emplace();
  // Past the conflicts that are listed, only the count matters.
  if (!write_.problems().full()) {
    write_.problems().set_conflicts_hint(fmt::format(
        "nothing was written; {}--resolve ours|theirs lets one side win, and --resolve "
        "TYPE:ID=ours|theirs does so for one entity",
        how_.by_property ? "" : "--by-property combines edits to different properties, "));
    const Fields base{versions.bases[0].value_or("")};
    const Fields ours{versions.ours.value_or("")};
    const Fields theirs{versions.theirs.value_or("")};
    const auto shown = [](MaybeImage image, std::string_view value) {
      return image ? excerpt(value.empty() ? "null" : value) : "(no entity)";
    };
    for (const Slot slot : slots) {
      const Property* property = problem.type->property_at(slot);
      const std::string name = property != nullptr ? property->name
                               : slot == from_slot ? "@from"
                                                   : "@to";
      values.push_back({name, std::string{base.json(slot)}, std::string{ours.json(slot)},
                        std::string{theirs.json(slot)}});
      problem.notes.push_back(
          fmt::format("  {}:{} {}: base {}, ours {}, theirs {}", problem.type->name, problem.id,
                      name, shown(versions.bases[0], base[slot]), shown(versions.ours, ours[slot]),
                      shown(versions.theirs, theirs[slot])));
    }
  }
  write_.problems().add(problem);
}

void Reconciler::finish() const {
  for (const std::string& typed : unused_)
    warn(fmt::format("--resolve names {}, which has no conflict", typed));
}

}  // namespace omnigraph
