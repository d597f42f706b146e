#include "cli/commands/commands.hpp"
#include "lib/io/input.hpp"

namespace omnigraph::cli {

void declare_init(Command& command, Context& context) {
  command.notes = {
      "Creates a store, and any missing directories, with one commit that holds the schema and no "
      "entities. It never replaces an existing file.",
      {"init --schema schema.pg new.omni"},
      {75}};
  auto& address = command.state<std::string>();
  auto& schema = command.state<std::string>();
  command.option("address", "STORE", "The file to create", address).required();
  command.option("--schema", "FILE", "The schema", schema).required();
  command.flag("--force", "Accepted for scripts; an existing file is refused all the same");

  command.action = [&] {
    context.refuse_json("init");
    if (context.names_a_graph())
      throw Error{ErrorKind::usage, "'init' takes the store as its last argument, and by no flag"};
    Graph::create(path_of_address(address), read_file(schema, "schema_bytes"), schema);
    context.print("initialized " + address);
  };
}

}  // namespace omnigraph::cli
