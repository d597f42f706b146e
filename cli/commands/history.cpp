#include <algorithm>

#include "cli/commands/commands.hpp"
#include "lib/format/documents.hpp"
#include "lib/format/shown.hpp"
#include "lib/format/table.hpp"
#include "lib/history/entity.hpp"
#include "lib/history/export.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/time.hpp"

namespace omnigraph::cli {
namespace {

void write_blame(JsonOut& json, const Blame& blame, const std::string& id) {
  json.begin_object()
      .field("kind", name_of(blame.kind))
      .field("type", blame.type_name)
      .field("id", id);
  json.key("properties").begin_array();
  for (const auto& [property, value, cause] : blame.lines) {
    json.begin_object()
        .field("property", property)
        .key("value")
        .raw(value.empty() ? "null" : value)
        .key("cause");
    if (cause) {
      write_cause(json, *cause);
    } else {
      json.raw("null");
    }
    json.end_object();
  }
  json.end_array().field("complete", std::ranges::all_of(blame.lines, [](const BlameLine& line) {
                           return line.cause.has_value();
                         }));
  json.end_object();
}

void print_blame(Context& context, const Blame& blame) {
  const Style style = context.style();
  Table table;
  for (const auto& [property, value, cause] : blame.lines) {
    table.add({style.paint(Style::Ink::commit, cause ? cause->id : "(reclaimed)"),
               printable(cause ? cause->actor.value_or("-") : "-"),
               style.paint(Style::Ink::faint, cause ? readable_time(cause->created_at) : "-"),
               style.terminal && cause ? headline_of(*cause) : "",
               printable(fmt::format("{}: {}", property, shown_value(value, Scalar::string)))});
  }
  table.write(context.out());
}

}  // namespace

void declare_history(Command& command, Context& context) {
  command.notes = {
      "Prints the retained changes of one entity, newest first, across renames and schema changes. "
      "A merge's block "
      "names as its origin the commit that made the change on the merged side.",
      {"history Shop bakery", "history Shop bakery --blame",
       "history Shop bakery --property rating --json", "history Shop --where 'rating is null'"},
      {}};
  auto& request = command.state<EntityRequest>();
  auto& blame = command.state<bool>();
  auto& id = command.state<std::optional<std::string>>();
  auto& where = command.state<std::optional<std::string>>();
  command.option("type", "TYPE", "The entity's type, by any name that it has had", request.type)
      .required();
  const auto named = command.option("id", "ID", "The entity's id", id);
  command
      .option("--where", "EXPRESSION", "In place of the id: the one entity that matches now", where)
      .excludes(named);
  branch_flag(command, request.branch);
  command.option("--property", "PROPERTY", "Only what changed this property", request.property);
  command.flag("--blame",
               "Show each current value with the commit, actor and time that last set it", blame);

  command.action = [&] {
    if (!id && !where)
      throw Error{ErrorKind::usage, "no entity is named", "give its id, or --where"};
    request.id = id.value_or("");
    if (where) {
      std::tie(request.only_type, request.id) =
          only_match(context.graph(), request.branch, request.type, *where);
    }
    if (!blame) {
      const auto writer =
          make_writer(context.out(), {.format = context.json() ? Format::json : Format::text,
                                      .many_blocks = true,
                                      .style = context.style()});
      writer->finish({.complete = entity_history(context.graph(), request, *writer)});
    } else if (context.json()) {
      context.print_json([&](JsonOut& json) {
        write_blame(json, blame_entity(context.graph(), request), request.id);
      });
    } else {
      print_blame(context, blame_entity(context.graph(), request));
    }
  };
}

}  // namespace omnigraph::cli
