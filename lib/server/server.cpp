#include "lib/server/server.hpp"

#include <atomic>
#include <condition_variable>
#include <list>
#include <system_error>
#include <thread>
#include <tuple>

#include "lib/server/listener.hpp"
#include "lib/server/routes.hpp"
#include "store/base/activity.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_connections = 200;
constexpr auto tending_interval = 1s;

void answer_requests(Connection& connection, Routes& routes) {
  try {
    for (bool last = false; !last && connection.await_request();) {
      const HttpRequest request = read_request(connection);
      send_reply(connection, routes.answer(request, connection), request);
      last = request.last;
    }
  } catch (const UnreadableRequest& fault) {
    send_reply(connection, error_reply(fault), {.last = true});
  }
}

/// A thread for each connection. Destruction waits for them all.
class Conversations {
 public:
  explicit Conversations(Routes& routes) : routes_{routes} {}

  void forget_ended() {
    running_.remove_if([](const Conversation& conversation) { return conversation.over.load(); });
  }

  /// Takes the socket over.
  void begin(int socket) {
    if (running_.size() < most_connections && start_thread(socket)) return;
    const Reply busy = error_reply(server_busy());
    turn_away(socket, head_of(busy, {.last = true}) + busy.body.front());
  }

 private:
  struct Conversation {
    std::atomic<bool> over{false};
    std::jthread thread;
  };

  bool start_thread(int socket) {
    Conversation& conversation = running_.emplace_back();
    try {
      conversation.thread = std::jthread{[this, socket, &conversation] {
        converse(socket);
        conversation.over = true;
      }};
      return true;
    } catch (const std::system_error&) {
      running_.pop_back();
      return false;
    }
  }

  void converse(int socket) {
    Connection connection{socket};
    try {
      answer_requests(connection, routes_);
    } catch (const ClosedPipe&) {
      return;
    } catch (const std::exception&) {
      // The status has gone out, so this can only be logged.
      std::ignore = failure();
    }
  }

  Routes& routes_;
  std::list<Conversation> running_;
};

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
  Conversations conversations{routes};
  // Declared last, so that no client is left in its queue while the running requests finish.
  const Listener listener{settings.bind};
  settings.on_listening(listener.url());
  try {
    while (!activity::stop_requested()) {
      const auto socket = listener.accept(20ms);
      conversations.forget_ended();
      if (socket) conversations.begin(*socket);
    }
  } catch (...) {
    activity::request_stop();
    throw;
  }
}

}  // namespace omnigraph
