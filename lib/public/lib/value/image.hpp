#pragma once

// Release 0.1 installed these declarations under this path.
#include "lib/value/entity_key.hpp"
#include "lib/value/fields.hpp"
#include "lib/value/ids.hpp"
#include "lib/value/index_hash.hpp"
