#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/schema/catalog.hpp"

namespace omnigraph {

/// One step from a schema to the next.
struct SchemaStep {
  /// In the order in which a reader applies them.
  enum class Action : std::uint8_t {
    drop_constraint,
    drop_property,
    drop_type,
    rename_type,
    rename_property,
    extend_enum,
    change_property_type,
    add_type,
    add_property,
    add_constraint,
    update_type_metadata,
    update_property_metadata,
    unsupported_change,
  };

  std::string text;  ///< For people.
  std::string json;  ///< As it is printed: a compact object. The members below are for reading.
  bool supported = true;

  Action action = Action::unsupported_change;
  std::string type_id;  ///< Empty for an interface.
  std::string type_name;
  /// It changes what the type's entities look like, or gives it a name that another type once
  /// had. Dropping a type does so only if it has entities, which no catalog knows.
  bool reshapes = false;
  bool evolving = false;  ///< The type has `@evolving` in each of the two schemas that has it.

  Kind kind = Kind::node;
  std::string property;     ///< Of a step on one property: its name afterwards.
  std::string former_name;  ///< Of a renamed type or property.
  ValueType type;           ///< Of a property that is added or changes its type.
  ValueType former_type;
  std::vector<std::string> added_words;  ///< Of an enum.
  std::string constraint;                ///< As the schema language writes it.
};

enum class DropMode : std::uint8_t { soft, hard };

/// How two catalogs stand to each other.
enum class Span : std::uint8_t {
  proposal,    ///< The second is asked for. Interfaces have steps too, and some steps are refused.
  one_commit,  ///< The second was made from the first.
  any,         ///< One descends from the other.
};

/// The net steps from `old` to `now`, type by type, worded as `schema plan` words them.
[[nodiscard]] std::vector<SchemaStep> steps_between(const Catalog& old, const Catalog& now,
                                                    Span span, DropMode mode = DropMode::soft);

/// A type of both that has had, since `old`, a name that another type once had. It may have lost
/// that name again, so the net steps do not tell.
[[nodiscard]] std::optional<std::string> type_that_took_a_name(const Catalog& old,
                                                               const Catalog& now);

/// Those steps as a block carries them: in the order in which they apply, with `type_id` in their
/// JSON, and with the short text of `carried_step`.
[[nodiscard]] std::vector<SchemaStep> as_carried(std::vector<SchemaStep> steps);

/// The step that a block's JSON states, with a text such as `rename property Shop.a -> b`.
/// It cannot tell `reshapes` or `evolving`. Throws if `json` is no step.
[[nodiscard]] SchemaStep carried_step(std::string_view json);

}  // namespace omnigraph
