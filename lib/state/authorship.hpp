#pragma once

#include <optional>
#include <string>

#include "lib/state/transaction.hpp"

namespace omnigraph {

/// Whose work `commit` shows, which decides what a principal sees. That is its actor. A merge or a
/// revert without one has the actor of the changes that it carries, and is absent only if they have
/// none. It is "", which no principal is, if they have several or that can no longer be told.
[[nodiscard]] std::optional<std::string> author_of(Reading& tx, const store::CommitRow& commit);

}  // namespace omnigraph
