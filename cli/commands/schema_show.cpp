#include "cli/commands/commands.hpp"
#include "lib/schema/printer.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph::cli {
namespace {

std::vector<std::string> key_names(const Type& type) {
  std::vector<std::string> names;
  for (const Slot slot : type.key) {
    const Property* property = type.property_at(slot);
    names.push_back(property != nullptr ? property->name : slot == from_slot ? "@src" : "@dst");
  }
  return names;
}

void write_types(JsonOut& json, const Catalog& catalog) {
  json.key("types").begin_array();
  for (const Type* type : catalog.change_order()) {
    json.begin_object().field("kind", name_of(type->kind));
    json.field("id", type->id).field("name", type->name);
    if (type->kind == Kind::edge) json.field("from", type->from_name).field("to", type->to_name);
    json.field("evolving", type->evolving()).field("key", key_names(*type));
    json.key("properties").begin_array();
    for (const Property* property : type->declared_order()) {
      json.begin_object().field("name", property->name);
      json.field("type", source_of(property->type)).end_object();
    }
    json.end_array().end_object();
  }
  json.end_array();
}

void print_types(Context& context, const Catalog& catalog) {
  for (const Type* type : catalog.change_order()) {
    context.print(
        "{} {}{}", name_of(type->kind), type->name,
        type->kind == Kind::edge ? fmt::format(": {} -> {}", type->from_name, type->to_name) : "");
    context.print("  id: " + type->id);
    if (!type->key.empty()) context.print("  key: " + joined(key_names(*type), ", "));
    for (const Property* property : type->declared_order())
      context.print("  - {}: {}", property->name, source_of(property->type));
  }
}

void print_source(Context& context, const Catalog& catalog) {
  if (!context.style().terminal) {
    context.out() << catalog.source() << '\n';
    return;
  }
  for (std::string line : split(catalog.source(), '\n')) {
    std::erase(line, '\r');
    for (std::size_t tab = 0; (tab = line.find('\t')) != std::string::npos;)
      line.replace(tab, 1, "    ");
    context.print(line);
  }
}

}  // namespace

void declare_schema_show(Command& command, Context& context) {
  command.notes = {"Prints the schema's source as it was given, or what it says of each type.",
                   {"schema show", "schema show --at HEAD~1 --types --json"}};
  auto& branch = command.state<std::string>() = main_branch;
  auto& commit = command.state<std::string>() = "HEAD";
  auto& types = command.state<bool>();
  context.accept_positional_address(command);
  branch_flag(command, branch);
  command.option("--at", "COMMIT", "The schema as it was at this commit", commit);
  command.flag("--types", "List each type's kind, id, name, ends, key and properties", types);
  command.action = [&] {
    const auto catalog = schema_at(context.graph(), commit, branch);
    if (types) {
      context.json() ? write_types(context.document(), *catalog) : print_types(context, *catalog);
    } else if (context.json()) {
      context.document().field("schema_source", catalog->source());
    } else {
      print_source(context, *catalog);
    }
  };
}

}  // namespace omnigraph::cli
