#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "omnigraph/schema.hpp"

/// Values as people read them. The results still need the escapes of wherever they go.
namespace omnigraph {

/// Null is `<null>`, and a string is bare unless it could be taken for that. Anything else is
/// JSON, and so is every value of a `Json` property. The result views `value` or `scratch`.
[[nodiscard]] std::string_view shown_value(std::string_view value, Scalar scalar,
                                           std::string& scratch);
[[nodiscard]] std::string shown_value(std::string_view value, Scalar scalar);

/// The items of a compact array.
[[nodiscard]] std::vector<std::string_view> items_of(std::string_view array);

struct ChangedMember {
  std::string step;         ///< As in `.name` or `["two words"]`.
  std::string_view before;  ///< Empty if that object lacks it.
  std::string_view after;
};

/// The members in which two compact objects differ.
[[nodiscard]] std::vector<ChangedMember> changed_members(std::string_view before,
                                                         std::string_view after);

/// One place where two values differ.
struct ShownDifference {
  std::string path;  ///< As in `.geo.tags[2]`; empty for the values as a whole.
  std::string before;
  std::string after;
};

/// The innermost places where two `Json` values differ; for any other type, the values whole.
/// What one side lacks is `<absent>`.
[[nodiscard]] std::vector<ShownDifference> shown_differences(std::string_view before,
                                                             std::string_view after, Scalar scalar);

}  // namespace omnigraph
