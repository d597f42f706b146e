#pragma once

#include "cli/context.hpp"

namespace omnigraph::cli {

/// Runs one command line, reports any failure, and returns the exit code.
int run(int argc, char** argv, const Network* network);

}  // namespace omnigraph::cli
