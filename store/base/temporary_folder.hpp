#pragma once

#include "omnigraph/file.hpp"

namespace omnigraph {

/// $TMPDIR, or /tmp. Throws an error that names the variable if that is no directory.
[[nodiscard]] Path temporary_folder();

}  // namespace omnigraph
