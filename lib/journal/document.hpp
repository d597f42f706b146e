#pragma once

#include "omnigraph/format.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph {

/// Writes `events` and `cursor` into an object that the caller has opened.
void write_journal(JsonOut& json, Graph& graph, const JournalRequest& request);

}  // namespace omnigraph
