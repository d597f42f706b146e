#include "cli/commands/commands.hpp"

namespace omnigraph::cli {

void declare_version(Command& command, Context& context) {
  command.notes = {
      "Prints the release, and the format of the stores that it writes.", {"version"}, {}};
  command.action = [&] {
    if (context.json()) {
      context.document().field("version", release_version());
      context.document().field("internal_schema_version", store_format_version());
    } else {
      context.print("omnigraph {}", release_version());
      context.print("internal-schema {}", store_format_version());
    }
  };
}

}  // namespace omnigraph::cli
