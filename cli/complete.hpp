#pragma once

#include <string>
#include <vector>

#include "cli/context.hpp"

namespace omnigraph::cli {

/// The hidden first argument with which the scripts in completions/ call the program.
inline constexpr std::string_view complete_request = "__complete";

/// Prints what could stand for the last of `words`: one candidate a line, with a tab before its
/// description. The single line ":files" leaves the job to the shell.
void print_completions(Context& context, std::vector<std::string> words);

}  // namespace omnigraph::cli
