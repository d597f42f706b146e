#pragma once

#include <string>

#include "cli/context.hpp"

namespace omnigraph::cli {

/// Prints the URL at once, since a script may be waiting for it.
void announce_listening(Context& context, const std::string& url);

}  // namespace omnigraph::cli
