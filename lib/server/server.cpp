#include "lib/server/server.hpp"

#include <condition_variable>
#include <thread>

#include "lib/server/http.hpp"
#include "lib/server/routes.hpp"

namespace omnigraph {
namespace {

constexpr std::chrono::seconds tending_interval{1};

void tend_until_stopped(const std::stop_token& stop, Routes& routes) {
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock{mutex};
  while (!never.wait_for(lock, stop, tending_interval, [&] { return stop.stop_requested(); }))
    routes.tend_graphs();
}

}  // namespace

void serve(const ServerSettings& settings) {
  Routes routes{settings};
  const std::jthread tender{tend_until_stopped, std::ref(routes)};
  const Listener listener{settings.bind};
  settings.on_listening(listener.url());
  serve_http(listener, [&](const HttpRequest& request) { return routes.answer(request); });
}

}  // namespace omnigraph
