#pragma once

#include <vector>

#include "omnigraph/change.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/format.hpp"

/// The JSON shapes that the command line and the server share.
namespace omnigraph {

/// These write the members of an object that the caller has opened.
void write_commit(JsonOut& json, const Commit& commit);
void write_counts(JsonOut& json, const Counts& counts);
void write_error(JsonOut& json, const Error& error, bool with_status);
void write_properties(JsonOut& json, const Type& type, const Fields& fields);

/// These write one whole value.
void write_cause(JsonOut& json, const Commit& commit);
void write_listed_commit(JsonOut& json, const Commit& commit, bool with_counts);
void write_steps(JsonOut& json, const std::vector<SchemaStep>& steps);

}  // namespace omnigraph
