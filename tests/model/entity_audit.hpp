#pragma once

#include "tests/model/world.hpp"

namespace model {

/// Holds a random branch's census, and one entity's history and blame, against the model.
void audit_entity(World& world);

}  // namespace model
