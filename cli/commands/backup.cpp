#include "cli/commands/commands.hpp"
#include "omnigraph/upkeep.hpp"

namespace omnigraph::cli {

void declare_backup(Command& command, Context& context) {
  command.notes = {
      "Installs a consistent copy of a store that may be in use, as durably as a baseline. The "
      "copy accepts the store's cursors. Of databases, it replaces only an earlier copy of the "
      "same graph. To restore it, stop all users of the store, remove its -wal and -shm files, and "
      "copy it back.",
      {"backup --out copy.omni"},
      {75}};
  auto& out = command.state<std::string>();
  context.accept_positional_address(command);
  command.option("--out", "FILE", "The copy to install", out).required();
  command.action = [&] {
    const std::uint64_t bytes = backup(context.graph(), out);
    if (context.json()) {
      context.document().field("uri", context.address()).field("out", out).field("bytes", bytes);
    } else {
      context.print("backed up {} to {} ({} bytes)", context.address(), out, bytes);
    }
  };
}

}  // namespace omnigraph::cli
