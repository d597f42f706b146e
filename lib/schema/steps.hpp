#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "lib/schema/plan.hpp"

namespace omnigraph {

/// Whether a note is documentation, which a schema change may edit.
[[nodiscard]] inline bool is_metadata(const Note& note) {
  return note.name == "description" || note.name == "instruction";
}

/// Omnigraph's lint code for a refusal, and its tier.
struct LintCode {
  std::string_view code;
  std::string_view tier;
};

/// Appends the steps for one type to a plan, each worded for people and as JSON.
class StepList {
 public:
  StepList(std::vector<SchemaStep>& steps, const Type& type, DropMode mode)
      : steps_{steps}, type_{type}, mode_{mode == DropMode::hard ? "hard" : "soft"} {}

  void add_type();
  void rename_type(const std::string& from);
  void drop_type();
  void update_type_metadata();
  void add_property(const Property& property);
  void rename_property(const std::string& from, const Property& property);
  void drop_property(const Property& property);
  void extend_enum(const Property& property, const std::vector<std::string>& added);
  void update_property_metadata(const Property& property);
  void add_index(const Constraint& constraint);
  void unsupported(const std::string& reason, const Property* property = nullptr,
                   LintCode lint = {});

 private:
  void add(std::string_view kind, const nlohmann::ordered_json& fields, std::string text);
  [[nodiscard]] std::string owner() const;
  [[nodiscard]] std::string path(std::string_view property) const;

  std::vector<SchemaStep>& steps_;
  const Type& type_;
  std::string_view mode_;
};

}  // namespace omnigraph
