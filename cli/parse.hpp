#pragma once

#include <string>
#include <vector>

#include "cli/context.hpp"

namespace omnigraph::cli {

/// Declares the one command that `words` name, sets its flags and runs it, or prints its help.
/// Throws a usage error if they make no sense.
void parse_and_run(Context& context, std::vector<std::string> words);

}  // namespace omnigraph::cli
