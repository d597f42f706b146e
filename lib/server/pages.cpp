#include "lib/server/pages.hpp"

#include <fmt/format.h>

#include <utility>

#include "lib/server/parameters.hpp"
#include "lib/text/escapes.hpp"

namespace omnigraph {
namespace {

constexpr const char* content_policy =
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'";

Reply read_page(GraphPool& pool, Quota& streams, const ui::Site& site, const HttpRequest& request,
                std::string_view name) {
  ui::Query query;
  for (auto& [parameter, value] : pairs_of_query(request.query))
    query.set(parameter, std::move(value));
  const auto graph = pool.borrow();
  ui::Response response = ui::respond(*graph, site, name, query);
  if (response.stream) {
    response.stream = [graph, place = streams.take(),
                       write = std::move(response.stream)](Output& out) { write(out); };
  }
  return browser_reply(std::move(response));
}

}  // namespace

Reply browser_page(GraphPool& pool, Quota& streams, const ui::Site& site,
                   const HttpRequest& request, std::string_view path) {
  if (request.method != "GET" && request.method != "HEAD") return wrong_method("GET");
  // The pages' links are relative to the folder, and only a last slash makes the browser see one.
  if (path.empty()) return redirect_to(request.path.substr(request.path.rfind('/') + 1) + "/");
  try {
    return read_page(pool, streams, site, request, path.substr(1));
  } catch (const std::exception&) {
    return browser_reply(ui::error_page(site, error_for_client()));
  }
}

Reply browser_reply(ui::Response response) {
  Reply reply = written_reply([&](Output& out) { out << response.body; });
  reply.status = response.status;
  reply.stream = std::move(response.stream);
  reply.headers = {{"Content-Type", response.content_type},
                   {"Content-Security-Policy", content_policy},
                   {"X-Content-Type-Options", "nosniff"},
                   {"Referrer-Policy", "no-referrer"},
                   {"Cache-Control", "no-cache"}};
  if (reply.status == 503) reply.headers["Retry-After"] = "1";
  if (!response.download_name.empty()) {
    reply.headers["Content-Disposition"] =
        fmt::format(R"(attachment; filename="{}")", percent_encoded(response.download_name));
  }
  return reply;
}

}  // namespace omnigraph
