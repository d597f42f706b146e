#include "cli/commands/commands.hpp"

namespace omnigraph::cli {

void declare_rewrite(Command& command, Context& /*context*/) {
  command.notes = {"Not built yet.", {"rewrite"}, {}};
  command.action = [] { throw Error{ErrorKind::usage, "this command is not built yet"}; };
}

}  // namespace omnigraph::cli
