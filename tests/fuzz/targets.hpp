#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace omnigraph::test {

/// One target per parser, by the name of its folder in corpus/. Each takes any bytes, may refuse
/// them, and throws std::logic_error if what it accepted does not hold together.
[[nodiscard]] const std::map<std::string, std::function<void(std::string_view)>>& fuzz_targets();

}  // namespace omnigraph::test
