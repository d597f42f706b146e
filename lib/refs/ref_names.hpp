#pragma once

#include <string>

#include "lib/state/transaction.hpp"

namespace omnigraph {

/// Throws unless a new branch or tag may have this name. They share their names. `what` is
/// "branch" or "tag".
void require_free_name(Reading& tx, const std::string& name, std::string_view what);

}  // namespace omnigraph
