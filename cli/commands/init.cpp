#include "cli/commands/commands.hpp"
#include "lib/io/input.hpp"

namespace omnigraph::cli {

void declare_init(Command& command, Context& context) {
  command.notes = {
      "Creates a store, and any missing directories, with one commit that holds the schema and no "
      "entities. By default it is ./graph.omni. It never replaces an existing file.",
      {"init --schema schema.pg new.omni"},
      {75}};
  auto& schema = command.state<std::string>();
  context.accept_positional_address(command);
  command.option("--schema", "FILE", "The schema", schema).required();
  command.flag("--force", "Accepted for scripts; an existing file is refused all the same")
      .under(unlisted_heading);

  command.action = [&] {
    context.refuse_json("init");
    context.default_to_local_store();
    Graph::create(context.store_path(), read_file(schema, "schema_bytes"), schema);
    context.print("initialized " + context.address());
  };
}

}  // namespace omnigraph::cli
