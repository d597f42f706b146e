#pragma once

#include <string>

#include "omnigraph/feed.hpp"

/// What stops a consumer, and where it can go on.
namespace omnigraph {

/// The conflict for a consumer that does not follow renames.
[[nodiscard]] Error rename_at(const Commit& cause, const Rename& rename);

/// The oldest commit of the branch from which the feed can be read; empty if that is the head, or
/// if the source does not tell.
[[nodiscard]] std::string oldest_readable_commit(FeedSource& source, Scope scope);

}  // namespace omnigraph
