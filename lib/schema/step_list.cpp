#include "lib/schema/step_list.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "lib/schema/rules.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

using Action = SchemaStep::Action;

constexpr std::array<std::string_view, 13> action_names{"drop_constraint",
                                                        "drop_property",
                                                        "drop_type",
                                                        "rename_type",
                                                        "rename_property",
                                                        "extend_enum",
                                                        "change_property_type",
                                                        "add_type",
                                                        "add_property",
                                                        "add_constraint",
                                                        "update_type_metadata",
                                                        "update_property_metadata",
                                                        "unsupported_change"};

Json metadata_json(const std::vector<Note>& notes) {
  Json list = Json::array();
  for (const Note& note : notes) {
    if (!is_metadata(note)) continue;
    list.push_back({{"name", note.name}, {"value", or_null(note.value)}});
    if (!note.options.empty()) list.back()["options"] = note.options;
  }
  return list;
}

std::string metadata_text(const std::vector<Note>& notes) {
  std::vector<std::string> texts;
  for (const Note& note : notes) {
    if (!is_metadata(note)) continue;
    texts.push_back("@" + note.name + (note.value ? "(" + json_string(*note.value) + ")" : ""));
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

std::string constraint_text(const Json& json) {
  const std::string rule = json.begin().key();
  const Json& body = json.front();
  if (rule == "Cardinality") {
    return Cardinality{body.at("min"), body.at("max").is_null()
                                           ? std::nullopt
                                           : std::optional{body["max"].get<std::uint32_t>()}}
        .text();
  }
  Constraint constraint{.rule = rule_named(lowered(rule)).value_or(Constraint::Rule::index)};
  if (body.is_array()) {
    constraint.names = body;
  } else {
    constraint.names = {body.at("property")};
    constraint.min = optional_string(body, "min");
    constraint.max = optional_string(body, "max");
    constraint.pattern = body.value("pattern", "");
  }
  return constraint.text();
}

std::string short_text(const SchemaStep& step) {
  const std::string path = step.type_name + "." + step.property;
  switch (step.action) {
    case Action::drop_property:
      return "drop property " + path;
    case Action::drop_type:
      return "drop type " + step.type_name;
    case Action::rename_type:
      return fmt::format("rename type {} -> {}", step.former_name, step.type_name);
    case Action::rename_property:
      return fmt::format("rename property {}.{} -> {}", step.type_name, step.former_name,
                         step.property);
    case Action::change_property_type:
      return fmt::format("change type of {}: {} -> {}", path, step.former_type.text(),
                         step.type.text());
    case Action::extend_enum:
      return fmt::format("extend enum {}: +{}", path, joined(step.added_words, ", +"));
    case Action::add_type:
      return "add type " + step.type_name;
    case Action::add_property:
      return fmt::format("add property {}: {}", path, step.type.text());
    case Action::add_constraint:
      return fmt::format("add constraint {} on {}", step.constraint, step.type_name);
    case Action::drop_constraint:
      return fmt::format("drop constraint {} on {}", step.constraint, step.type_name);
    case Action::update_type_metadata:
      return "update notes of " + step.type_name;
    default:
      return "update notes of " + path;
  }
}

// The one reading of a step's JSON, whether it is made here or comes from a server.
SchemaStep step_stated_by(const Json& json, Action action) {
  const auto word = [&](const char* key) { return json.at(key).get<std::string>(); };
  SchemaStep step{.json = compact(json), .action = action};
  for (const Kind kind : {Kind::edge, Kind::interface}) {
    if (json.value("type_kind", "") == name_of(kind)) step.kind = kind;
  }
  step.type_name = word(json.contains("type_name") ? "type_name"
                        : json.contains("name")    ? "name"
                                                   : "to");
  step.property = action == Action::rename_property ? word("to") : json.value("property_name", "");
  if (action == Action::rename_type || action == Action::rename_property)
    step.former_name = word("from");
  if (action == Action::add_property) step.type = type_in_step(json.at("property_type"));
  if (action == Action::change_property_type) {
    step.former_type = type_in_step(json.at("from"));
    step.type = type_in_step(json.at("to"));
  }
  if (action == Action::extend_enum) step.added_words = json.at("added_values");
  if (json.contains("constraint")) step.constraint = constraint_text(json["constraint"]);
  return step;
}

}  // namespace

ValueType type_in_step(const Json& json) {
  ValueType type{.list = json.at("list"), .nullable = json.at("nullable")};
  const Json& scalar = json.at("scalar");
  if (scalar.is_object()) type.dimensions = scalar.at("Vector");
  const std::string name = scalar.is_object() ? "Vector" : scalar.get<std::string>();
  while (type.scalar < Scalar::json && name_of(type.scalar) != name) {
    type.scalar = static_cast<Scalar>(static_cast<int>(type.scalar) + 1);
  }
  if (json.at("enum_values").is_array()) type.words = json["enum_values"];
  return type;
}

SchemaStep carried_step(std::string_view text) {
  try {
    const Json json = parse_strictly(text);
    const auto* known = std::ranges::find(action_names, json.at("kind").get<std::string>());
    if (known + 1 < action_names.end()) {
      SchemaStep step = step_stated_by(json, static_cast<Action>(known - action_names.begin()));
      step.type_id = json.at("type_id");
      step.text = short_text(step);
      return step;
    }
  } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): as for an unknown kind.
  }
  throw Error{ErrorKind::internal, "unknown schema step: " + excerpt(text),
              "use a newer release of omnigraph"};
}

std::vector<SchemaStep> as_carried(std::vector<SchemaStep> steps) {
  std::ranges::stable_sort(steps, {}, &SchemaStep::action);
  for (SchemaStep& step : steps) {
    step.json.insert(step.json.size() - 1, ",\"type_id\":" + json_string(step.type_id));
    step.text = short_text(step);
  }
  return steps;
}

SchemaStep& StepList::add(Action action, const Json& fields, std::string text) {
  Json json{{"kind", action_names.at(static_cast<std::size_t>(action))},
            {"type_kind", name_of(type_.kind)}};
  json.update(fields);
  SchemaStep& step = steps_.emplace_back(step_stated_by(json, action));
  step.text = std::move(text);
  step.type_id = type_.id;
  step.evolving = evolving_;
  step.reshapes = type_.kind != Kind::interface &&
                  (action == Action::add_property || action == Action::rename_property ||
                   action == Action::drop_property);
  return step;
}

std::string StepList::owner() const {
  return fmt::format("{} '{}'", name_of(type_.kind), type_.name);
}

std::string StepList::path(std::string_view property) const {
  return fmt::format("'{}.{}'", type_.name, property);
}

void StepList::add_type() {
  add(Action::add_type, {{"name", type_.name}},
      fmt::format("add {} type '{}'", name_of(type_.kind), type_.name));
}

void StepList::rename_type(const std::string& from, bool name_was_taken) {
  add(Action::rename_type, {{"from", from}, {"to", type_.name}},
      fmt::format("rename {} type '{}' -> '{}'", name_of(type_.kind), from, type_.name))
      .reshapes = name_was_taken;
}

void StepList::drop_type() {
  add(Action::drop_type, {{"name", type_.name}, {"mode", mode_}},
      fmt::format("drop {} type '{}' ({} mode)", name_of(type_.kind), type_.name, mode_));
}

void StepList::update_type_metadata() {
  add(Action::update_type_metadata,
      {{"name", type_.name}, {"annotations", metadata_json(type_.notes)}},
      fmt::format("update metadata on {} ({})", owner(), metadata_text(type_.notes)));
}

void StepList::add_property(const Property& property) {
  add(Action::add_property,
      {{"type_name", type_.name},
       {"property_name", property.name},
       {"property_type", type_json(property.type)}},
      fmt::format("add property {} ({}) on {}", path(property.name), property.type.text(),
                  owner()));
}

void StepList::rename_property(const std::string& from, const Property& property) {
  add(Action::rename_property, {{"type_name", type_.name}, {"from", from}, {"to", property.name}},
      fmt::format("rename property {} -> {} on {}", path(from), path(property.name), owner()));
}

void StepList::drop_property(const Property& property) {
  add(Action::drop_property,
      {{"type_name", type_.name}, {"property_name", property.name}, {"mode", mode_}},
      fmt::format("drop property {} of {} ({} mode)", path(property.name), owner(), mode_));
}

void StepList::extend_enum(const Property& property, const std::vector<std::string>& added) {
  add(Action::extend_enum,
      {{"type_name", type_.name}, {"property_name", property.name}, {"added_values", added}},
      fmt::format("extend enum {} (+{}) on {}", path(property.name), joined(added, ", +"),
                  owner()));
}

void StepList::update_property_metadata(const Property& property) {
  add(Action::update_property_metadata,
      {{"type_name", type_.name},
       {"property_name", property.name},
       {"annotations", metadata_json(property.notes)}},
      fmt::format("update metadata on property {} of {} ({})", path(property.name), owner(),
                  metadata_text(property.notes)));
}

void StepList::change_property_type(const Property& property, const ValueType& from,
                                    const ValueType& to) {
  ValueType required = from;
  required.nullable = false;
  add(Action::change_property_type,
      {{"type_name", type_.name},
       {"property_name", property.name},
       {"from", type_json(from)},
       {"to", type_json(to)}},
      fmt::format("change type of property {} from {} to {} on {}", path(property.name),
                  from.text(), to.text(), owner()))
      .reshapes = type_.kind != Kind::interface && to != required;
}

void StepList::constraint(Action action, const Json& json, const std::string& text) {
  add(action, {{"type_name", type_.name}, {"constraint", json}},
      fmt::format("{} constraint {} on {}", action == Action::add_constraint ? "add" : "drop", text,
                  owner()));
}

void StepList::constraint(Action action, const Constraint& rule) {
  static constexpr std::array names{"Key", "Unique", "Index", "Range", "Check"};
  Json body = rule.names;
  if (rule.rule >= Constraint::Rule::range) body = {{"property", rule.names.at(0)}};
  // Bounds are text, so that none loses a digit.
  if (rule.rule == Constraint::Rule::range)
    body.update({{"min", or_null(rule.min)}, {"max", or_null(rule.max)}});
  if (rule.rule == Constraint::Rule::check) body["pattern"] = rule.pattern;
  constraint(action, Json::object({{names.at(static_cast<std::size_t>(rule.rule)), body}}),
             rule.text());
}

void StepList::constraint(Action action, const Cardinality& rule) {
  constraint(action, Json{{"Cardinality", {{"min", rule.min}, {"max", or_null(rule.max)}}}},
             rule.text());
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
