#include "lib/server/server.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <condition_variable>
#include <thread>
#include <utility>

#include "lib/server/http/http.hpp"
#include "lib/server/pages.hpp"
#include "lib/server/routes.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/ulid.hpp"

namespace omnigraph {
namespace {

constexpr std::chrono::seconds tending_interval{1};

std::jthread start_tending(std::function<void()> tend) {
  return std::jthread{[tend = std::move(tend)](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock{mutex};
    while (!never.wait_for(lock, stop, tending_interval, [&] { return stop.stop_requested(); }))
      tend();
  }};
}

std::string viewer_token(const std::optional<std::string>& given) {
  if (!given) return base64_encode(random_bytes(24), Base64::url_unpadded);
  if (RE2::FullMatch(*given, R"([\w-]{16,200})")) return *given;
  throw Error{ErrorKind::usage, "the token must be 16 to 200 letters, digits, - or _",
              "set OMNIGRAPH_UI_TOKEN to the output of 'openssl rand -hex 16'"};
}

// Another site can point a name of its own at this machine. Any port will do, as through a tunnel.
bool names_this_machine(const HttpRequest& request) {
  static const RE2 loopback{R"((?i)(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?)"};
  return RE2::FullMatch(request.header("host").value_or(""), loopback);
}

}  // namespace

void serve(const ServerSettings& settings) {
  Routes routes{settings};
  const std::jthread tender = start_tending([&] { routes.tend_graphs(); });
  serve_http(settings.bind, settings.on_listening,
             [&](const HttpRequest& request) { return routes.answer(request); });
}

// The token is the pages' folder. A cookie would also go to every other port of this machine.
void serve_viewer(const ViewerSettings& settings) {
  const std::string folder = "/" + viewer_token(settings.token);
  GraphPool pool{settings.store};
  Quota downloads{8};
  const std::jthread tender = start_tending([&] { pool.tend(); });
  const ui::Site site{settings.store.filename().string(), true};
  const auto announce = [&](const std::string& url) { settings.on_listening(url + folder + "/"); };
  serve_http(fmt::format("127.0.0.1:{}", settings.port), announce, [&](const HttpRequest& request) {
    const std::string_view path = request.path;
    const std::string_view first = path.substr(0, path.find('/', 1));
    // Comparing digests takes a time that tells nothing of the token.
    if (names_this_machine(request) && Sha256{}.add(first).bytes() == Sha256{}.add(folder).bytes())
      return browser_page(pool, downloads, site, request, path.substr(first.size()));
    return browser_reply({.status = 403,
                          .content_type = "text/plain; charset=utf-8",
                          .body = "Open the URL that 'omnigraph ui' has printed.\n"});
  });
}

}  // namespace omnigraph
