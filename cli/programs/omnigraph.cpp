#include "cli/commands/commands.hpp"
#include "cli/run.hpp"

// The commands that read files of any kind need libraries that a poll should not wait to load.
// A command is declared only once it is named, and this program then hands over.
namespace omnigraph::cli {

void declare_import(Command& /*command*/, Context& context) {
  context.hand_over("omnigraph-import");
}

void declare_diff(Command& command, Context& context) {
  declare_import(command, context);
}

void declare_rewrite(Command& command, Context& context) {
  declare_import(command, context);
}

}  // namespace omnigraph::cli

int main(int argc, char** argv) {
  return omnigraph::cli::run(argc, argv, nullptr);
}
