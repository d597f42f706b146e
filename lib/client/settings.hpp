#pragma once

#include "lib/client/client.hpp"

namespace omnigraph {

using Values = RemoteValues;

}  // namespace omnigraph
