#pragma once

// Release 0.1 installed these declarations under this path.
#include "lib/value/change.hpp"
