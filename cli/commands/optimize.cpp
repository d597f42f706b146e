#include "cli/commands/commands.hpp"
#include "omnigraph/upkeep.hpp"

namespace omnigraph::cli {

void declare_optimize(Command& command, Context& context) {
  command.notes = {
      "Rewrites the store without its free space. It changes no entity, history or cursor, and "
      "needs free disk space of about twice the store's size while it runs.",
      {"optimize"},
      {75}};
  context.accept_positional_address(command);
  command.action = [&] {
    const Compaction sizes = optimize(context.graph());
    if (context.json()) {
      JsonOut& json = context.document().field("uri", context.address());
      json.field("bytes_before", sizes.bytes_before).field("bytes_after", sizes.bytes_after);
    } else {
      context.print("optimized {}: {} -> {} bytes", context.address(), sizes.bytes_before,
                    sizes.bytes_after);
    }
  };
}

}  // namespace omnigraph::cli
