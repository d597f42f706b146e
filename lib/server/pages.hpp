#pragma once

#include <string_view>

#include "lib/server/http/request.hpp"
#include "lib/server/pool.hpp"
#include "lib/server/reply.hpp"
#include "lib/ui/ui.hpp"

namespace omnigraph {

/// Answers with a page of the browser view. `path` is what follows the view's folder, and is empty
/// or begins with a slash. A download takes one of the `streams`.
[[nodiscard]] Reply browser_page(GraphPool& pool, Quota& streams, const ui::Site& site,
                                 const HttpRequest& request, std::string_view path);

[[nodiscard]] Reply browser_reply(ui::Response response);

}  // namespace omnigraph
