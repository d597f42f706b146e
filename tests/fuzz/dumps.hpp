#pragma once

#include <string_view>

#include "lib/import/import.hpp"

namespace omnigraph::test {

/// Takes `bytes` through all that an import does before it writes. Throws std::logic_error if that
/// breaks a rule, and Error if it refuses them.
void read_as_dump(std::string_view bytes, ImportFormat format);

}  // namespace omnigraph::test
