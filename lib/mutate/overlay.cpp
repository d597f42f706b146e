#include "lib/mutate/overlay.hpp"

#include "lib/value/entity_key.hpp"
#include "lib/value/index_hash.hpp"

namespace omnigraph {

void Overlay::set(const Type& type, std::string_view id, std::optional<std::string> image) {
  if (image) {
    for (const std::int64_t hash : lookup_hashes(type, *image)) edited_by_hash_[hash].emplace(id);
  }
  edits_[entity_key(type, id)] = std::move(image);
}

MaybeImage Overlay::find(const Type& type, std::string_view id) {
  const auto edit = edits_.find(entity_key(type, id));
  return edit == edits_.end() ? base_.find(type, id) : MaybeImage{edit->second};
}

std::vector<std::string> Overlay::holders(const Type& type, std::size_t index,
                                          const std::string& tuple) {
  std::vector<std::string> ids;
  base_.holders(type, index, tuple, [&](std::string_view id, Image) {
    if (!edits_.contains(entity_key(type, id))) ids.emplace_back(id);
    return true;
  });
  const std::vector<Slot>& slots = type.indexes[index];
  const auto candidates = edited_by_hash_.find(lookup_hash(type.number, slots, tuple));
  if (candidates == edited_by_hash_.end()) return ids;
  std::string held;
  for (const std::string& id : candidates->second) {
    const MaybeImage image = edits_.contains(entity_key(type, id)) ? find(type, id) : std::nullopt;
    if (image && index_tuple(held, Fields{*image}, slots) && held == tuple) ids.push_back(id);
  }
  return ids;
}

void Overlay::scan(const Type& type, const std::function<void(std::string_view, Image)>& visit) {
  for (State::Scan stored{base_, type}; stored.next();) {
    if (edits_.empty() || !edits_.contains(entity_key(type, stored.id())))
      visit(stored.id(), stored.image());
  }
  const std::string prefix = entity_key(type, "");
  for (auto edit = edits_.lower_bound(prefix);
       edit != edits_.end() && edit->first.starts_with(prefix); ++edit) {
    if (const std::optional<std::string>& image = edit->second)
      visit(id_in_key(edit->first), *image);
  }
}

}  // namespace omnigraph
