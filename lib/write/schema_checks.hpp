#pragma once

#include <optional>
#include <string>

#include "lib/state/state.hpp"
#include "omnigraph/schema.hpp"

/// What a change of schema needs to know of the data and the branches.
namespace omnigraph {

/// Whether any entity of `type` has a value in `property`, and one for which `test` holds.
[[nodiscard]] bool has_value(State& state, const Type& type, const Property& property,
                             bool (*test)(std::string_view) = nullptr);

/// The steps from the schema of `state` to `source`, knowing which properties no entity uses.
[[nodiscard]] SchemaPlan plan_on(State& state, std::string_view source, std::string_view name,
                                 DropMode mode = DropMode::soft);

void require_supported(const SchemaPlan& plan);

/// A branch cannot change its schema, since another has a newer one.
struct BranchRefusal : Error {
  using Error::Error;
};

/// The schemas of live branches form one line, so that any two can be merged. Throws BranchRefusal
/// if a new one on `branch` would fork it.
void require_newest_schema(Reading& tx, const store::Branch& branch);

/// A hard drop takes all history with it, and so every state that a branch or a tag stands on.
void require_main_alone(Reading& tx);

/// Throws, listing them, if values of `state` would be rounded on their way to the schema `next`.
void require_no_rounding(State& state, const Catalog& next);

/// A type that makes the step from the schema of `state` to `next` a schema boundary.
[[nodiscard]] std::optional<std::string> boundary_of(State& state, const Catalog& next, Span span);

}  // namespace omnigraph
