#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "lib/ui/query.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"
#include "omnigraph/graph.hpp"

/// The pages of the browser view. They only read, and know nothing of HTTP or of who may see them.
/// All of them lie in one folder and link to each other by relative URLs, so any prefix will do.
namespace omnigraph::ui {

struct Site {
  std::string name;
  bool for_owner = false;  ///< Adds what only the store's owner gets: SQL, and known consumers.
};

struct Response {
  int status = 200;
  std::string content_type = "text/html; charset=utf-8";
  std::string body;
  std::string download_name;            ///< Set if it is a file to save.
  std::function<void(Output&)> stream;  ///< In place of a body. It reads the graph.
};

/// `name` is the last part of the path, and empty for the timeline. What a user can mend is told on
/// the page; only a busy or an internal error is thrown.
[[nodiscard]] Response respond(Graph& graph, const Site& site, std::string_view name,
                               const Query& query);

/// For an error that comes before any page, or that `respond` throws.
[[nodiscard]] Response error_page(const Site& site, const Error& error);

}  // namespace omnigraph::ui
