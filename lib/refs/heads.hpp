#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lib/state/transaction.hpp"

/// What a write does with branches inside its own transaction.
namespace omnigraph {

/// Makes a branch at the head of `from`. `tool` is the command that the journal names.
void add_branch(Writing& tx, std::string_view name, std::string_view from,
                const std::optional<std::string>& actor, std::string tool);

/// Throws a precondition failure unless `expected`, if given, names the head of `branch`.
void require_head(Reading& tx, const store::Branch& branch,
                  const std::optional<std::string>& expected);

}  // namespace omnigraph
