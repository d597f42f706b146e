#pragma once

#include "omnigraph/schema.hpp"

namespace omnigraph {

/// The step that refuses a change to `type`, or to one of its properties.
[[nodiscard]] SchemaStep refused_step(const Type& type, SchemaStep::Refusal refusal,
                                      const Property* property = nullptr);

/// What a refusal is about, as in `node:Shop.name`.
[[nodiscard]] std::string refused_entity(const SchemaStep& step);

}  // namespace omnigraph
