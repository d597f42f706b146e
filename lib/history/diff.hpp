#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/cursor/paging.hpp"
#include "lib/state/graph.hpp"
#include "lib/value/change.hpp"

namespace omnigraph {

struct DiffRequest {
  std::string from;                 ///< A commit, or a whole range: `A..B` or `A...B`.
  std::optional<std::string> to;    ///< Absent after a range, and otherwise HEAD by default.
  std::string branch{main_branch};  ///< What HEAD means.
  Filter filter;
  Paging paging;                          ///< For `diff_page`.
  std::optional<std::string> page_token;  ///< Implies one page.
};

/// Sends the net changes between two retained commits as one block.
/// Throws if a schema boundary that the filter does not follow lies between them.
void diff(Graph& graph, const DiffRequest& request, ChangeSink& sink);

/// The same under the request's paging. Returns a token if one page was asked for and more remain.
/// A token keeps the two commits that its first page resolved.
std::optional<std::string> diff_page(Graph& graph, const DiffRequest& request, ChangeSink& sink);

/// The id of the commit that a merge of one branch into the other would start from.
[[nodiscard]] std::string merge_base(Graph& graph, const std::string& source,
                                     const std::string& target);

}  // namespace omnigraph
