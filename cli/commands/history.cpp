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
  json.begin_object()
      .field("kind", name_of(blame.kind))
      .field("type", blame.type_name)
      .field("id", id);
  json.key("properties").begin_array();
  for (const auto& [property, value, cause, type, declared_at] : blame.lines) {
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

/// Lines that each begin with the commit that is to blame.
class BlameTable {
 public:
  explicit BlameTable(Context& context) : out_{context.out()}, style_{context.style()} {}

  /// `text` is printable.
  void add(const Commit* cause, const std::string& text) {
    std::string id = "(reclaimed)";
    std::string time = "-";
    std::string actor = "-";
    if (cause != nullptr) {
      id = style_.terminal ? short_id(cause->id) : cause->id;
      time = (style_.terminal ? readable_date : readable_time)(cause->created_at);
      actor = shortened(cause->actor.value_or("-"), style_.terminal ? actor_columns : any_width);
    }
    const bool with_subject = style_.terminal && cause != nullptr;
    table_.add(
        {style_.paint(Style::Ink::commit, id), actor, style_.paint(Style::Ink::faint, time),
         with_subject ? style_.paint(Style::Ink::faint, subject_of(*cause, style_.width / 5)) : "",
         text});
    table_.write_if_long(out_);
  }
  void finish() { table_.write(out_); }

 private:
  static constexpr std::size_t actor_columns = 16;

  Output& out_;
  Style style_;
  AlignedRows table_;
};

void print_blame(Context& context, const EntityRequest& request) {
  Blame blame = blame_entity(context.graph(), request);
  if (context.json()) {
    context.print_json([&](JsonOut& json) { write_blame(json, blame, request.id); });
    return;
  }
  const Style style = context.style();
  if (style.terminal) std::ranges::stable_sort(blame.lines, {}, &BlameLine::declared_at);
  BlameTable table{context};
  for (const auto& [property, value, cause, type, declared_at] : blame.lines) {
    table.add(cause ? &*cause : nullptr,
              printable(property) + ": " +
                  (style.terminal ? value_piece(value, type.scalar, any_width).text
                                  : printable(shown_value(value, Scalar::string))));
  }
  table.finish();
}

void print_blamed_rows(Context& context, const EntityRequest& request) {
  if (request.property) {
    throw Error{ErrorKind::usage, "--property needs one entity", "give its id, or --where"};
  }
  if (context.json()) {
    context.print_json([&](JsonOut& json) {
      json.begin_object().key("entities").begin_array();
      blame_rows(context.graph(), request, [&](const BlamedRow& row) {
        json.begin_object().field("kind", name_of(row.type.kind)).field("type", row.type.name);
        write_cause(json.field("id", row.id).key("cause"), row.cause);
        json.end_object();
      });
      json.end_array().end_object();
    });
    return;
  }
  BlameTable table{context};
  const Type* type = nullptr;
  const Property* label = nullptr;
  blame_rows(context.graph(), request, [&](const BlamedRow& row) {
    if (std::exchange(type, &row.type) != &row.type) label = label_property(row.type);
    const std::string name = label_of(label, Fields{row.image});
    table.add(&row.cause, printable(row.id) + (name.empty() ? "" : "  " + name));
  });
  table.finish();
}

/// The flags that name an entity.
struct EntityFlags {
  EntityRequest request;
  std::optional<std::string> id;
  std::optional<std::string> where;

  void declare(Command& command) {
    command.option("type", "TYPE", "The entity's type, by any name that it has had", request.type)
        .required();
    const auto named = command.option("id", "ID", "The entity's id", id);
    command
        .option("--where", "EXPRESSION", "In place of the id: the one entity that matches now",
                where)
        .excludes(named);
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
       "history Shop --where 'rating is null'"},
      {}};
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
