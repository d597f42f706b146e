#pragma once

#include <string>

#include "lib/feed/source.hpp"

/// What stops a consumer, and where it can go on.
namespace omnigraph {

/// A gap, a schema boundary or a rename. Each member is empty if the source does not tell it.
struct Obstacle {
  std::string commit_id;         ///< The first commit that cannot be delivered.
  std::string resume_commit_id;  ///< The first state from which the feed is whole again.
  std::string reason;            ///< `gap`, `schema_boundary` or `type_renamed`.
};

/// What the details of a gap or a conflict say.
[[nodiscard]] Obstacle obstacle_in(const Error& error);

/// The conflict for a consumer that does not follow renames.
[[nodiscard]] Error rename_at(const Commit& cause, const Rename& rename);

/// The oldest commit of the branch from which the feed can be read; empty if that is the head, or
/// if the source does not tell.
[[nodiscard]] std::string oldest_readable_commit(FeedSource& source, Scope scope);

}  // namespace omnigraph
