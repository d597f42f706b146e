#include "cli/commands/commands.hpp"

namespace omnigraph::cli {

void declare_changes_forget(Command& command, Context& /*context*/) {
  command.notes = {"Not built yet.", {"changes forget"}, {}};
  command.action = [] { throw Error{ErrorKind::usage, "this command is not built yet"}; };
}

}  // namespace omnigraph::cli
