#pragma once

#include <string>
#include <vector>

#include "omnigraph/change.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/format.hpp"

/// The JSON shapes that the command line and the server share.
namespace omnigraph {

void write_cause(JsonOut& json, const Commit& commit);
void write_commit(JsonOut& json, const Commit& commit, bool with_counts = false);
void write_counts(JsonOut& json, const Counts& counts);
void write_commit_page(JsonOut& json, const std::vector<Commit>& commits,
                       const std::string& head_id,
                       const std::optional<std::string>& next_page_token, bool with_counts,
                       bool complete);
/// The array that is a block's `schema_changes`.
void write_steps(JsonOut& json, const std::vector<SchemaStep>& steps);
void write_branches(JsonOut& json, const std::vector<std::string>& names);
void write_schema(JsonOut& json, const Catalog& catalog);
void write_error(JsonOut& json, const Error& error, bool with_status);

/// The members of an image's `properties` object.
void write_properties(JsonOut& json, const Type& type, const Fields& fields);

}  // namespace omnigraph
