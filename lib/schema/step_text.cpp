#include <fmt/format.h>

#include "lib/schema/refusal.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {
namespace {

std::string rule_of(const SchemaStep& step) {
  return step.constraint ? step.constraint->text() : step.cardinality.text();
}

std::string notes_of(const SchemaStep& step) {
  std::vector<std::string> texts;
  texts.reserve(step.notes.size());
  for (const Note& note : step.notes)
    texts.push_back("@" + note.name + (note.value ? "(" + json_string(*note.value) + ")" : ""));
  return joined(texts, ", ");
}

std::string refusal_text(const SchemaStep& step) {
  const auto& [reason, code, tier] = step.refusal;
  return fmt::format("unsupported change on {}{}: {}", refused_entity(step),
                     code.empty() ? "" : fmt::format(" [{}, {}]", code, tier), reason);
}

std::string text_in_block(const SchemaStep& step) {
  using enum SchemaStep::Action;
  const std::string path = step.type_name + "." + step.property;
  switch (step.action) {
    case drop_property:
      return "drop property " + path;
    case drop_type:
      return "drop type " + step.type_name;
    case rename_type:
      return fmt::format("rename type {} -> {}", step.former_name, step.type_name);
    case rename_property:
      return fmt::format("rename property {}.{} -> {}", step.type_name, step.former_name,
                         step.property);
    case change_property_type:
      return fmt::format("change type of {}: {} -> {}", path, step.former_type.text(),
                         step.type.text());
    case extend_enum:
      return fmt::format("extend enum {}: +{}", path, joined(step.added_words, ", +"));
    case add_type:
      return "add type " + step.type_name;
    case add_property:
      return fmt::format("add property {}: {}", path, step.type.text());
    case add_constraint:
      return fmt::format("add constraint {} on {}", rule_of(step), step.type_name);
    case drop_constraint:
      return fmt::format("drop constraint {} on {}", rule_of(step), step.type_name);
    case update_type_metadata:
      return "update notes of " + step.type_name;
    case update_property_metadata:
      return "update notes of " + path;
    default:
      return refusal_text(step);
  }
}

// These are Omnigraph's words.
std::string text_in_plan(const SchemaStep& step) {
  using enum SchemaStep::Action;
  const std::string_view kind = name_of(step.kind);
  const std::string_view mode = name_of(step.mode);
  const std::string owner = fmt::format("{} '{}'", kind, step.type_name);
  const std::string path = fmt::format("'{}.{}'", step.type_name, step.property);
  switch (step.action) {
    case drop_property:
      return fmt::format("drop property {} of {} ({} mode)", path, owner, mode);
    case drop_type:
      return fmt::format("drop {} type '{}' ({} mode)", kind, step.type_name, mode);
    case rename_type:
      return fmt::format("rename {} type '{}' -> '{}'", kind, step.former_name, step.type_name);
    case rename_property:
      return fmt::format("rename property '{}.{}' -> {} on {}", step.type_name, step.former_name,
                         path, owner);
    case change_property_type:
      return fmt::format("change type of property {} from {} to {} on {}", path,
                         step.former_type.text(), step.type.text(), owner);
    case extend_enum:
      return fmt::format("extend enum {} (+{}) on {}", path, joined(step.added_words, ", +"),
                         owner);
    case add_type:
      return fmt::format("add {} type '{}'", kind, step.type_name);
    case add_property:
      return fmt::format("add property {} ({}) on {}", path, step.type.text(), owner);
    case add_constraint:
      return fmt::format("add constraint {} on {}", rule_of(step), owner);
    case drop_constraint:
      return fmt::format("drop constraint {} on {}", rule_of(step), owner);
    case update_type_metadata:
      return fmt::format("update metadata on {} ({})", owner, notes_of(step));
    case update_property_metadata:
      return fmt::format("update metadata on property {} of {} ({})", path, owner, notes_of(step));
    default:
      return refusal_text(step);
  }
}

}  // namespace

std::string refused_entity(const SchemaStep& step) {
  return fmt::format("{}:{}{}", name_of(step.kind), step.type_name,
                     step.property.empty() ? "" : "." + step.property);
}

std::string SchemaStep::text() const {
  return carried ? text_in_block(*this) : text_in_plan(*this);
}

}  // namespace omnigraph
