#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

#include "omnigraph/schema.hpp"

namespace omnigraph {

/// Whether a schema change may edit a note: documentation, `@evolving`, and what `import` keeps.
[[nodiscard]] inline bool is_metadata(const Note& note) {
  return note.name == "description" || note.name == "instruction" || note.name == "evolving" ||
         note.name == "label" || note.name == "import" || note.name.starts_with("import_");
}

/// Reads a property's type as the JSON of a step has it.
[[nodiscard]] ValueType type_in_step(const nlohmann::ordered_json& json);

/// Omnigraph's lint code for a refusal, and its tier.
struct LintCode {
  std::string_view code;
  std::string_view tier;
};

/// Appends the steps for one type to a list, each worded for people and as JSON.
class StepList {
 public:
  StepList(std::vector<SchemaStep>& steps, const Type& type, bool evolving, DropMode mode)
      : steps_{steps},
        type_{type},
        evolving_{evolving},
        mode_{mode == DropMode::hard ? "hard" : "soft"} {}

  void add_type();
  void rename_type(const std::string& from, bool name_was_taken);
  void drop_type();
  void update_type_metadata();
  void add_property(const Property& property);
  void rename_property(const std::string& from, const Property& property);
  void drop_property(const Property& property);
  void change_property_type(const Property& property, const ValueType& from, const ValueType& to);
  void extend_enum(const Property& property, const std::vector<std::string>& added);
  void update_property_metadata(const Property& property);
  /// `action` is `add_constraint` or `drop_constraint`.
  void constraint(SchemaStep::Action action, const Constraint& constraint);
  void constraint(SchemaStep::Action action, const Cardinality& cardinality);
  void unsupported(const std::string& reason, const Property* property = nullptr,
                   LintCode lint = {});

 private:
  SchemaStep& add(SchemaStep::Action action, const nlohmann::ordered_json& fields,
                  std::string text);
  void constraint(SchemaStep::Action action, const nlohmann::ordered_json& json,
                  const std::string& text);
  [[nodiscard]] std::string owner() const;
  [[nodiscard]] std::string path(std::string_view property) const;

  std::vector<SchemaStep>& steps_;
  const Type& type_;
  bool evolving_;
  std::string_view mode_;
};

}  // namespace omnigraph
