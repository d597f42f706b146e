#pragma once

#include <functional>

#include "omnigraph/change.hpp"

namespace omnigraph {

/// Whether a change passes the filter's `where`, `properties` and `ignored`; empty if it has none.
/// Names are resolved in `names`, by any name that a property has had. The test takes changes in
/// any schema of that line, and a snapshot's entities as inserts. It needs no store, and
/// may outlive `names`. It and its copies are for one thread at a time.
/// Throws for a bad expression or an unknown name; to `where`, a dropped property is unknown.
[[nodiscard]] std::function<bool(const Change&)> narrowing(const Filter& filter,
                                                           const Catalog& names);

}  // namespace omnigraph
