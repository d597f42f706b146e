#include <algorithm>
#include <array>

#include "lib/schema/refusal.hpp"
#include "lib/schema/rules.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {
namespace {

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

Json notes_json(const std::vector<Note>& notes) {
  Json list = Json::array();
  for (const Note& note : notes) {
    list.push_back({{"name", note.name}, {"value", or_null(note.value)}});
    if (!note.options.empty()) list.back()["options"] = note.options;
  }
  return list;
}

Json type_json(const ValueType& type) {
  return {{"scalar", type.scalar == Scalar::vector ? Json{{"Vector", type.dimensions}}
                                                   : Json(name_of(type.scalar))},
          {"nullable", type.nullable},
          {"list", type.list},
          {"enum_values", type.words.empty() ? Json() : Json(type.words)}};
}

Json constraint_json(const SchemaStep& step) {
  if (!step.constraint)
    return {
        {"Cardinality", {{"min", step.cardinality.min}, {"max", or_null(step.cardinality.max)}}}};
  static constexpr std::array names{"Key", "Unique", "Index", "Range", "Check"};
  const Constraint& rule = *step.constraint;
  Json body = rule.names;
  if (rule.rule >= Constraint::Rule::range) body = {{"property", rule.names.at(0)}};
  // Bounds are text, so that none loses a digit.
  if (rule.rule == Constraint::Rule::range)
    body.update({{"min", or_null(rule.min)}, {"max", or_null(rule.max)}});
  if (rule.rule == Constraint::Rule::check) body["pattern"] = rule.pattern;
  return Json::object({{names.at(static_cast<std::size_t>(rule.rule)), body}});
}

// The keys between `type_kind` and `type_id`.
Json own_keys(const SchemaStep& step) {
  using enum SchemaStep::Action;
  const auto on_property = [&](const Json& more) {
    Json keys{{"type_name", step.type_name}, {"property_name", step.property}};
    keys.update(more);
    return keys;
  };
  switch (step.action) {
    case add_type:
      return {{"name", step.type_name}};
    case rename_type:
      return {{"from", step.former_name}, {"to", step.type_name}};
    case drop_type:
      return {{"name", step.type_name}, {"mode", name_of(step.mode)}};
    case update_type_metadata:
      return {{"name", step.type_name}, {"annotations", notes_json(step.notes)}};
    case add_property:
      return on_property({{"property_type", type_json(step.type)}});
    case rename_property:
      return {{"type_name", step.type_name}, {"from", step.former_name}, {"to", step.property}};
    case drop_property:
      return on_property({{"mode", name_of(step.mode)}});
    case extend_enum:
      return on_property({{"added_values", step.added_words}});
    case update_property_metadata:
      return on_property({{"annotations", notes_json(step.notes)}});
    case change_property_type:
      return on_property({{"from", type_json(step.former_type)}, {"to", type_json(step.type)}});
    default:
      return {{"type_name", step.type_name}, {"constraint", constraint_json(step)}};
  }
}

ValueType type_stated_by(const Json& json) {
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

void read_constraint(const Json& json, SchemaStep& step) {
  const std::string rule = json.begin().key();
  const Json& body = json.front();
  if (rule == "Cardinality") {
    step.cardinality.min = body.at("min");
    if (!body.at("max").is_null()) step.cardinality.max = body["max"];
    return;
  }
  Constraint& constraint = step.constraint.emplace();
  constraint.rule = rule_named(lowered(rule)).value_or(Constraint::Rule::index);
  if (body.is_array()) {
    constraint.names = body;
    return;
  }
  constraint.names = {body.at("property")};
  constraint.min = optional_string(body, "min");
  constraint.max = optional_string(body, "max");
  constraint.pattern = body.value("pattern", "");
}

SchemaStep step_stated_by(const Json& json, SchemaStep::Action action) {
  using enum SchemaStep::Action;
  SchemaStep step{.action = action, .type_id = json.at("type_id"), .carried = true};
  if (json.value("type_kind", "") == name_of(Kind::edge)) step.kind = Kind::edge;
  step.type_name = json.at(json.contains("type_name") ? "type_name"
                           : json.contains("name")    ? "name"
                                                      : "to");
  step.property = json.value(action == rename_property ? "to" : "property_name", "");
  if (action == rename_type || action == rename_property) step.former_name = json.at("from");
  if (action == add_property) step.type = type_stated_by(json.at("property_type"));
  if (action == change_property_type) {
    step.former_type = type_stated_by(json.at("from"));
    step.type = type_stated_by(json.at("to"));
  }
  if (action == extend_enum) step.added_words = json.at("added_values");
  if (json.contains("constraint")) read_constraint(json["constraint"], step);
  if (json.value("mode", "") == name_of(DropMode::hard)) step.mode = DropMode::hard;
  for (const Json& note : json.value("annotations", Json::array())) {
    step.notes.push_back({note.at("name"), optional_string(note, "value"),
                          note.value("options", std::vector<std::string>{})});
  }
  return step;
}

}  // namespace

std::string json_of(const SchemaStep& step) {
  Json json{{"kind", action_names.at(static_cast<std::size_t>(step.action))}};
  if (step.supported()) {
    json["type_kind"] = name_of(step.kind);
    json.update(own_keys(step));
    if (step.carried) json["type_id"] = step.type_id;
  } else {
    json.update({{"entity", refused_entity(step)}, {"reason", step.refusal.reason}});
    if (!step.refusal.code.empty()) json["code"] = step.refusal.code;
  }
  return compact(json);
}

SchemaStep carried_step(std::string_view text) {
  try {
    const Json json = parse_strictly(text);
    const auto* known = std::ranges::find(action_names, json.at("kind").get<std::string>());
    if (known + 1 < action_names.end())
      return step_stated_by(json, static_cast<SchemaStep::Action>(known - action_names.begin()));
  } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): as for an unknown kind.
  }
  throw Error{ErrorKind::internal, "unknown schema step: " + excerpt(text),
              "use a newer release of omnigraph"};
}

}  // namespace omnigraph
