#pragma once

#include <functional>
#include <string>

#include "omnigraph/feed.hpp"

namespace omnigraph {

struct AtomRequest {
  /// Its limit counts entries, and is 20 by default. Its types and ids also narrow the changes.
  LogRequest commits;
  Filter filter;
  std::string title;     ///< By default the names of the types.
  std::string self_url;  ///< Where the feed itself is, if that is known.
  std::string link;      ///< The page that goes with the feed.
  std::function<std::string(const Commit&)> commit_url;  ///< An entry's page, in place of `link`.
};

/// Writes the newest commits that have something to show as an Atom feed (RFC 4287). An entry's id
/// is its commit's, and the same request on the same history gives the same bytes.
void write_atom(Graph& graph, const AtomRequest& request, Output& out);

}  // namespace omnigraph
