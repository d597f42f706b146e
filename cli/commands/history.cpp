#include <algorithm>
#include <tuple>
#include <utility>

#include "cli/commands/commands.hpp"
#include "lib/format/aligned_rows.hpp"
#include "lib/format/documents.hpp"
#include "lib/format/report/report.hpp"
#include "lib/format/shown.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph::cli {
namespace {

void write_blame(JsonOut& json, const Blame& blame, const std::string& id) {
  json.field("kind", name_of(blame.kind)).field("type", blame.type_name).field("id", id);
  json.key("properties").begin_array();
  bool complete = true;
  for (const BlameLine& line : blame.lines) {
    json.begin_object().field("property", line.property);
    json.key("value").raw(line.value.empty() ? "null" : line.value).key("cause");
    if (line.cause) {
      write_cause(json, *line.cause);
    } else {
      json.raw("null");
      complete = false;
    }
    json.end_object();
  }
  json.end_array().field("complete", complete);
}

// A line that begins with the commit that is to blame, if that is known. `text` is printable.
std::vector<std::string> blame_line(const Style& style, const Commit* cause, std::string text) {
  const auto commit = [&](const std::string& id) { return style.paint(Style::Ink::commit, id); };
  const auto faint = [&](const std::string& aside) {
    return style.paint(Style::Ink::faint, aside);
  };
  if (cause == nullptr) return {commit("(reclaimed)"), "-", faint("-"), "", std::move(text)};
  const std::string actor = cause->actor.value_or("-");
  if (!style.terminal) {
    return {commit(cause->id), printable(actor), faint(readable_time(cause->created_at)), "",
            std::move(text)};
  }
  constexpr std::size_t actor_columns = 16;
  return {commit(short_id(cause->id)), shortened(actor, actor_columns),
          faint(date_text(cause->created_at / 1000)), faint(subject_of(*cause, style.width / 5)),
          std::move(text)};
}

void print_blame(Context& context, const EntityRequest& request) {
  Blame blame = blame_entity(context.graph(), request);
  if (context.json()) {
    write_blame(context.document(), blame, request.id);
    return;
  }
  const Style style = context.style();
  if (style.terminal) std::ranges::stable_sort(blame.lines, {}, &BlameLine::declared_at);
  AlignedRows table;
  for (const auto& [property, value, cause, type, declared_at] : blame.lines) {
    const std::string shown = style.terminal ? value_fragment(value, type.scalar, any_width).text
                                             : printable(shown_value(value, Scalar::string));
    table.add(blame_line(style, cause ? &*cause : nullptr, printable(property) + ": " + shown));
  }
  table.write(context.out());
}

void print_blamed_rows(Context& context, const EntityRequest& request) {
  if (request.property)
    throw Error{ErrorKind::usage, "--property needs one entity", "give its id, or --where"};
  if (context.json()) {
    JsonOut& json = context.document().key("entities").begin_array();
    blame_rows(context.graph(), request, [&](const BlamedRow& row) {
      json.begin_object().field("kind", name_of(row.type.kind)).field("type", row.type.name);
      write_cause(json.field("id", row.id).key("cause"), row.cause);
      json.end_object();
    });
    json.end_array();
    return;
  }
  const Style style = context.style();
  AlignedRows table;
  const Type* type = nullptr;
  const Property* label = nullptr;
  blame_rows(context.graph(), request, [&](const BlamedRow& row) {
    if (std::exchange(type, &row.type) != &row.type) label = label_property(row.type);
    const std::string name = label_of(label, Fields{row.image});
    table.add(blame_line(style, &row.cause, printable(row.id) + (name.empty() ? "" : "  " + name)));
    table.write_if_long(context.out());
  });
  table.write(context.out());
}

/// The flags that name an entity.
struct EntityFlags {
  EntityRequest request;
  std::optional<std::string> id;
  std::optional<std::string> where;

  void declare(Command& command) {
    const auto set_type = [this](const std::string& name) {
      // git takes the commit first. No type's name has one of these signs.
      if (name.find_first_of("~^@") != std::string::npos) {
        throw Error{ErrorKind::usage, fmt::format("the type comes first, and '{}' is none", name),
                    "to look back from a commit, write: TYPE ID --at " + shell_word(name)};
      }
      request.type = name;
    };
    command.option("type", "TYPE", "The entity's type, by any name that it has had", set_type)
        .required();
    command.option("id", "ID", "The entity's id", id);
    command
        .option("--where", "EXPRESSION", "In place of the id: the one entity that matches now",
                where)
        .excludes("id");
    command.option("--property", "PROPERTY", "Only this property", request.property);
    command.option("--at", "COMMIT", "Look back from this commit (default: HEAD)", request.at);
    branch_flag(command, request.branch);
  }

  /// Completes the request, and returns whether the flags name an entity.
  bool resolve(Context& context) {
    request.id = id.value_or("");
    if (where) {
      std::tie(request.only_type, request.id) =
          only_match(context.graph(), request.branch, request.type, *where);
    }
    return id || where;
  }
};

}  // namespace

void declare_history(Command& command, Context& context) {
  command.notes = {
      "Prints the retained changes of one entity, newest first, across renames and schema changes. "
      "A merge also names the commit that made the change on the merged side.",
      {"history Shop bakery", "history Shop bakery --property rating --format csv",
       "history Shop --where 'rating is null'"}};
  auto& entity = command.state<EntityFlags>();
  auto& format = command.state<FormatFlag>();
  auto& blame = command.state<bool>();
  entity.declare(command);
  format.declare(command, "pretty|text|json|csv");
  command.flag("--blame", "The same as 'omnigraph blame'", blame);

  command.action = [&] {
    if (blame && format.given())
      throw Error{ErrorKind::usage, "--blame has no other format than --json"};
    if (!entity.resolve(context))
      throw Error{ErrorKind::usage, "no entity is named", "give its id, or --where"};
    if (blame) {
      print_blame(context, entity.request);
      return;
    }
    WriterOptions options = format.resolve(context);
    options.many_blocks = options.one_entity = true;
    entity.request.warn_if_unknown = true;
    entity.request.only_that_property = options.format == Format::csv;
    const auto writer = make_writer(context.out(), options);
    const bool complete = entity_history(context.graph(), entity.request, *writer);
    if (!complete && !traits_of(options.format).trailer)
      context.tell("warning: cleanup has reclaimed earlier changes");
    writer->finish({.complete = complete});
  };
}

void declare_blame(Command& command, Context& context) {
  command.notes = {
      "Prints each value of an entity with the commit, actor and time that last set it, looking "
      "through merges. With a type alone, it prints each entity with the commit that last changed "
      "it.",
      {"blame Shop bakery", "blame Shop bakery --at HEAD~1 --json", "blame Shop"},
      {6}};
  auto& entity = command.state<EntityFlags>();
  entity.declare(command);

  command.action = [&] {
    (entity.resolve(context) ? print_blame : print_blamed_rows)(context, entity.request);
  };
}

}  // namespace omnigraph::cli
