#pragma once

#include "lib/format/json_out.hpp"
#include "lib/journal/journal.hpp"

namespace omnigraph {

/// `{"events": […], "cursor": N}`
void write_journal(JsonOut& json, Graph& graph, const JournalRequest& request);

}  // namespace omnigraph
