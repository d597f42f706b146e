#include "cli/commands/commands.hpp"

namespace omnigraph::cli {

void declare_version(Command& command, Context& context) {
  command.notes = {
      "Prints the release, and the format of the stores that it writes.", {"version"}, {}};
  command.action = [&] {
    if (context.json()) {
      context.print_json([](JsonOut& json) {
        json.begin_object()
            .field("version", release_version())
            .field("internal_schema_version", store_format_version())
            .end_object();
      });
    } else {
      context.print(fmt::format("omnigraph {}", release_version()));
      context.print(fmt::format("internal-schema {}", store_format_version()));
    }
  };
}

}  // namespace omnigraph::cli
