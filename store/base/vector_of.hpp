#pragma once

#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

namespace omnigraph {

/// What `part`, a function or a member, gives for each of `items`.
template <class Items, class Part>
[[nodiscard]] auto vector_of(const Items& items, const Part& part) {
  std::vector<std::remove_cvref_t<decltype(std::invoke(part, *items.begin()))>> parts;
  parts.reserve(std::size(items));
  for (const auto& item : items) parts.push_back(std::invoke(part, item));
  return parts;
}

}  // namespace omnigraph
