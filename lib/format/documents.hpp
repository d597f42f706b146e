#pragma once

#include <string>
#include <vector>

#include "lib/feed/source.hpp"
#include "lib/format/json_out.hpp"
#include "lib/journal/journal.hpp"

/// The JSON shapes that the command line and the server share.
namespace omnigraph {

void write_cause(JsonOut& json, const Commit& commit);
void write_commit(JsonOut& json, const Commit& commit, bool with_counts = false);
void write_counts(JsonOut& json, const Counts& counts);
void write_baseline(JsonOut& json, const Baseline& baseline);
void write_branches(JsonOut& json, const std::vector<std::string>& names);
void write_schema(JsonOut& json, const Catalog& catalog);
void write_error(JsonOut& json, const Error& error, bool with_status);

/// `{"events": […], "cursor": N}`
void write_journal(JsonOut& json, Graph& graph, const JournalRequest& request);

/// The members of an image's `properties` object.
void write_properties(JsonOut& json, const Type& type, const Fields& fields);

}  // namespace omnigraph
