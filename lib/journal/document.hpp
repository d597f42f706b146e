#pragma once

#include "omnigraph/format.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph {

/// `{"events": […], "cursor": N}`
void write_journal(JsonOut& json, Graph& graph, const JournalRequest& request);

}  // namespace omnigraph
