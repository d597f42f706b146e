#pragma once

#include <functional>

#include "cli/views.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph::cli {

/// Declares the flags that `diff` and `branch diff` share. The result prints the diff.
[[nodiscard]] std::function<void()> declare_range_view(Command& command, Context& context,
                                                       DiffRequest& request, DiffView& view);

}  // namespace omnigraph::cli
