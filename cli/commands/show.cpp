#include "cli/commands/commands.hpp"

namespace omnigraph::cli {

void declare_show(Command& command, Context& /*context*/) {
  command.notes = {"Not built yet.", {"show"}, {}};
  command.action = [] { throw Error{ErrorKind::usage, "this command is not built yet"}; };
}

}  // namespace omnigraph::cli
