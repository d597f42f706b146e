#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "lib/schema/scanner.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {

inline constexpr std::array<std::string_view, 5> rule_names{"key", "unique", "index", "range",
                                                            "check"};

[[nodiscard]] std::optional<Constraint::Rule> rule_named(std::string_view name);

/// A stored schema met the rules of its day, and a stricter one must not strand its store. It is
/// held only to what reading it needs.
enum class Rules : std::uint8_t { all, structure };

/// Sorts and completes parsed declarations, and holds them to the rules that the grammar cannot
/// express. `source` places the errors.
void resolve_declarations(std::vector<Type>& types, const Scanner& source, Rules rules);

}  // namespace omnigraph
