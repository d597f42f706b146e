#include "lib/schema/steps.hpp"

#include <fmt/core.h>

#include "lib/text/json.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/words.hpp"

namespace omnigraph {
namespace {

Json metadata_json(const std::vector<Note>& notes) {
  Json list = Json::array();
  for (const Note& note : notes) {
    if (is_metadata(note)) list.push_back({{"name", note.name}, {"value", or_null(note.value)}});
  }
  return list;
}

std::string metadata_text(const std::vector<Note>& notes) {
  std::vector<std::string> texts;
  for (const Note& note : notes) {
    if (!is_metadata(note)) continue;
    texts.push_back(fmt::format("@{}({})", note.name, json_string(note.value.value_or(""))));
  }
  return joined(texts, ", ");
}

Json type_json(const ValueType& type) {
  return {{"scalar", type.scalar == Scalar::vector ? Json{{"Vector", type.dimensions}}
                                                   : Json(name_of(type.scalar))},
          {"nullable", type.nullable},
          {"list", type.list},
          {"enum_values", type.words.empty() ? Json() : Json(type.words)}};
}

}  // namespace

void StepList::add(std::string_view kind, const Json& fields, std::string text) {
  Json json{{"kind", kind}, {"type_kind", name_of(type_.kind)}};
  json.update(fields);
  steps_.push_back({std::move(text), compact(json)});
}

std::string StepList::owner() const {
  return fmt::format("{} '{}'", name_of(type_.kind), type_.name);
}

std::string StepList::path(std::string_view property) const {
  return fmt::format("'{}.{}'", type_.name, property);
}

void StepList::add_type() {
  add("add_type", {{"name", type_.name}},
      fmt::format("add {} type '{}'", name_of(type_.kind), type_.name));
}

void StepList::rename_type(const std::string& from) {
  add("rename_type", {{"from", from}, {"to", type_.name}},
      fmt::format("rename {} type '{}' -> '{}'", name_of(type_.kind), from, type_.name));
}

void StepList::drop_type() {
  add("drop_type", {{"name", type_.name}, {"mode", mode_}},
      fmt::format("drop {} type '{}' ({} mode)", name_of(type_.kind), type_.name, mode_));
}

void StepList::update_type_metadata() {
  add("update_type_metadata", {{"name", type_.name}, {"annotations", metadata_json(type_.notes)}},
      fmt::format("update metadata on {} ({})", owner(), metadata_text(type_.notes)));
}

void StepList::add_property(const Property& property) {
  add("add_property",
      {{"type_name", type_.name},
       {"property_name", property.name},
       {"property_type", type_json(property.type)}},
      fmt::format("add property {} ({}) on {}", path(property.name), property.type.text(),
                  owner()));
}

void StepList::rename_property(const std::string& from, const Property& property) {
  add("rename_property", {{"type_name", type_.name}, {"from", from}, {"to", property.name}},
      fmt::format("rename property {} -> {} on {}", path(from), path(property.name), owner()));
}

void StepList::drop_property(const Property& property) {
  add("drop_property",
      {{"type_name", type_.name}, {"property_name", property.name}, {"mode", mode_}},
      fmt::format("drop property {} of {} ({} mode)", path(property.name), owner(), mode_));
}

void StepList::extend_enum(const Property& property, const std::vector<std::string>& added) {
  add("extend_enum",
      {{"type_name", type_.name}, {"property_name", property.name}, {"added_values", added}},
      fmt::format("extend enum {} (+{}) on {}", path(property.name), joined(added, ", +"),
                  owner()));
}

void StepList::update_property_metadata(const Property& property) {
  add("update_property_metadata",
      {{"type_name", type_.name},
       {"property_name", property.name},
       {"annotations", metadata_json(property.notes)}},
      fmt::format("update metadata on property {} of {} ({})", path(property.name), owner(),
                  metadata_text(property.notes)));
}

void StepList::add_index(const Constraint& constraint) {
  add("add_constraint", {{"type_name", type_.name}, {"constraint", {{"Index", constraint.names}}}},
      fmt::format("add constraint {} on {}", constraint.text(), owner()));
}

void StepList::unsupported(const std::string& reason, const Property* property, LintCode lint) {
  const std::string entity = fmt::format("{}:{}{}", name_of(type_.kind), type_.name,
                                         property == nullptr ? "" : "." + property->name);
  Json json{{"kind", "unsupported_change"}, {"entity", entity}, {"reason", reason}};
  std::string label;
  if (!lint.code.empty()) {
    json["code"] = lint.code;
    label = fmt::format(" [{}, {}]", lint.code, lint.tier);
  }
  steps_.push_back(
      {fmt::format("unsupported change on {}{}: {}", entity, label, reason), compact(json), false});
}

}  // namespace omnigraph
