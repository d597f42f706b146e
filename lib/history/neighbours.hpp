#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "lib/state/state.hpp"

namespace omnigraph {

using IdsByType = std::map<const Type*, std::set<std::string>>;

/// The node `id`, every edge that is at most `depth` steps from it in either direction, and the
/// ends of those edges. It costs what it returns.
[[nodiscard]] IdsByType neighbourhood(State& state, const Type& type, const std::string& id,
                                      std::uint64_t depth);

}  // namespace omnigraph
