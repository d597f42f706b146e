#include "tests/model/server.hpp"

#include <cstdlib>
#include <future>

#include "lib/client/client.hpp"
#include "lib/server/server.hpp"

namespace model {

Server::Server([[maybe_unused]] const omnigraph::Path& store) {
#ifdef OMNIGRAPH_NETWORK
  ::setenv("no_proxy", "127.0.0.1", 1);
  std::promise<std::string> listening;
  std::future<std::string> url = listening.get_future();
  thread_ = std::jthread{[store, listening = std::move(listening)]() mutable {
    omnigraph::serve({.stores = {{"model", store}},
                      .bind = "127.0.0.1:0",
                      .unauthenticated = true,
                      .on_listening = [&](const std::string& at) { listening.set_value(at); }});
  }};
  client_ = omnigraph::connect(
      {.url = url.get(), .graph = "model", .values = omnigraph::RemoteValues::typed});
#endif
}

Server::~Server() {
  client_.reset();
  omnigraph::activity::request_stop();
  if (thread_.joinable()) thread_.join();
  omnigraph::activity::clear_requests();
}

}  // namespace model
