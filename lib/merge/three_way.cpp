#include "lib/merge/three_way.hpp"
#include "store/base/vector_of.hpp"

#include <algorithm>

namespace omnigraph {
namespace {

enum class Taken : std::uint8_t { ours, theirs, clash };

template <class Value>
Taken three_way(const std::vector<Value>& bases, const Value& ours, const Value& theirs) {
  const auto changed = [&](const Value& side) {
    return std::ranges::any_of(bases, [&](const Value& base) { return base != side; });
  };
  if (ours == theirs || !changed(theirs)) return Taken::ours;
  return changed(ours) ? Taken::clash : Taken::theirs;
}

std::optional<std::string> owned(MaybeImage image) {
  return image ? std::optional{std::string{*image}} : std::nullopt;
}

}  // namespace

Merged merge_entity(const Type& type, const ThreeImages& versions, bool by_property, Side winner) {
  const auto& [bases, ours, theirs] = versions;
  const Taken whole = three_way({bases.begin(), bases.end()}, ours, theirs);
  if (whole != Taken::clash) return {owned(whole == Taken::ours ? ours : theirs)};

  const bool by_value =
      by_property && ours && theirs &&
      std::ranges::all_of(bases, [](MaybeImage base) { return base.has_value(); });
  const Fields our_fields{ours.value_or("")};
  const Fields their_fields{theirs.value_or("")};
  const auto base_fields =
      vector_of(bases, [](MaybeImage base) { return Fields{base.value_or("")}; });
  Merged merged;
  Fields result = our_fields;
  for (Slot first = 0, last = 0; first < type.slot_count; first = last + 1) {
    last = type.kind == Kind::edge && first == from_slot ? to_slot : first;
    const auto value = [&](const Fields& fields) { return std::pair{fields[first], fields[last]}; };
    Taken taken = three_way(vector_of(base_fields, value), value(our_fields), value(their_fields));
    if (!by_value && value(our_fields) != value(their_fields)) taken = Taken::clash;
    for (Slot slot = first; slot <= last; ++slot) {
      if (taken == Taken::clash && our_fields[slot] != their_fields[slot])
        merged.clashes.push_back(slot);
      if (taken == Taken::theirs || (taken == Taken::clash && winner == Side::theirs))
        result.set(slot, their_fields[slot]);
    }
  }
  merged.conflict = !by_value || !merged.clashes.empty();
  merged.image = ours && theirs ? result.packed() : owned(winner == Side::theirs ? theirs : ours);
  return merged;
}

}  // namespace omnigraph
