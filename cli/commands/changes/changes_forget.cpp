#include "cli/commands/changes/positions.hpp"
#include "cli/commands/commands.hpp"
#include "lib/text/passwords.hpp"
#include "lib/upkeep/consumer_records.hpp"

namespace omnigraph::cli {

void declare_changes_forget(Command& command, Context& context) {
  command.notes = {
      "Drops the store's record of a consumer that you have retired, so that cleanup stops keeping "
      "commits for it. The sink is not touched, and its next run makes it known again.",
      {"changes forget exports"}};
  auto& typed = command.state<std::string>();
  auto& schema = command.state<std::string>() = default_pg_schema;
  command.option("name", "PATH", "The consumer, as 'changes status' names it", typed).required();
  command.option("--pg-schema", "NAME", "The schema of a PostgreSQL replica (default: public)",
                 schema);

  command.action = [&] {
    // An address that is typed as it is listed needs no parsing, and may not survive it.
    std::string name = typed;
    const bool has_schema = schema != default_pg_schema;
    if (has_schema || !forget_consumer(context.graph(), name)) {
      name = has_schema || is_postgres_address(typed)
                 ? postgres_consumer_name(context, {typed, schema})
                 : ConsumerPlace::of_path(typed).name;
      if (!forget_consumer(context.graph(), name)) {
        throw Error{ErrorKind::not_found,
                    fmt::format("the store knows no consumer '{}'", without_passwords(name)),
                    "'omnigraph changes status' lists those that it knows"};
      }
    }
    if (context.json()) {
      context.document().field("forgotten", name);
    } else {
      context.print("forgot '{}'", short_consumer_name(name));
    }
  };
}

}  // namespace omnigraph::cli
