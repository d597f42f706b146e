#pragma once

#include "lib/state/transaction.hpp"

namespace omnigraph {

/// Gives what format 1 wrote the form that format 2 would have: a compressed log, and holders in
/// place of lookups. It changes nothing that can be read.
void repack_format_1(Writing& tx);

}  // namespace omnigraph
