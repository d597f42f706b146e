#include "lib/server/http/http.hpp"

#include <microhttpd.h>
#include <sys/socket.h>

#include <memory>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "lib/client/headers.hpp"
#include "lib/server/http/body_stream.hpp"
#include "lib/server/http/connections.hpp"
#include "lib/server/http/incoming.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/graph.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

// The library keeps a record for each header and query parameter, and the longest request line
// holds over 3,000 of those.
constexpr std::size_t connection_memory_bytes = std::size_t{256} << 10;
// The default of 8 MiB would spend 1.6 GB of address space on the connections alone.
constexpr std::size_t thread_stack_bytes = std::size_t{2} << 20;
// Those that are served and those that are being turned away. Any more wait to be accepted.
constexpr unsigned most_sockets = 400;
constexpr std::size_t stream_block_bytes = std::size_t{64} << 10;

using MhdResponse = std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)>;

// From here on the library frees `source`, once it has sent or dropped the response.
template <class Source>
MhdResponse owning(std::unique_ptr<Source> source, MHD_Response* response) {
  if (response == nullptr) throw std::bad_alloc{};
  std::ignore = source.release();
  return {response, MHD_destroy_response};
}

template <class Source>
void free_source(void* source) {
  delete static_cast<Source*>(source);
}

ssize_t read_stream(void* stream, std::uint64_t /*position*/, char* buffer, std::size_t size) {
  const auto count = static_cast<BodyStream*>(stream)->read({buffer, size});
  if (!count) return MHD_CONTENT_READER_END_WITH_ERROR;
  return *count == 0 ? MHD_CONTENT_READER_END_OF_STREAM : static_cast<ssize_t>(*count);
}

MhdResponse response_with_body_of(Reply reply) {
  if (reply.stream) {
    auto stream = std::make_unique<BodyStream>(std::move(reply.stream));
    MHD_Response* response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, stream_block_bytes, read_stream, stream.get(), free_source<BodyStream>);
    return owning(std::move(stream), response);
  }
  auto kept = std::make_unique<Reply>(std::move(reply));
  std::vector<MHD_IoVec> pieces;
  pieces.reserve(kept->body.size());
  for (const std::string& piece : kept->body) pieces.push_back({piece.data(), piece.size()});
  MHD_Response* response = MHD_create_response_from_iovec(
      pieces.data(), static_cast<unsigned>(pieces.size()), free_source<Reply>, kept.get());
  return owning(std::move(kept), response);
}

MHD_Result queue_reply(MHD_Connection* connection, Reply reply, bool last) {
  const auto status = static_cast<unsigned>(reply.status);
  auto headers = std::move(reply.headers);
  headers.try_emplace("Content-Type", "application/json");
  headers.emplace(release_header, release_version());
  if (last) headers.emplace("Connection", "close");
  const MhdResponse response = response_with_body_of(std::move(reply));
  for (const auto& [name, value] : headers)
    MHD_add_response_header(response.get(), name.c_str(), value.c_str());
  return MHD_queue_response(connection, status, response.get());
}

/// The library's callbacks. No exception may leave one.
class Daemon {
 public:
  Daemon(const Listener& listener, const HttpHandler& handler) : handler_{handler} {
    daemon_.reset(
        MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
                         0, nullptr, nullptr, &on_progress, this,                      //
                         MHD_OPTION_LISTEN_SOCKET, listener.socket(),                  //
                         MHD_OPTION_CONNECTION_LIMIT, most_sockets,                    //
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_memory_bytes,  //
                         MHD_OPTION_THREAD_STACK_SIZE, thread_stack_bytes,             //
                         MHD_OPTION_NOTIFY_CONNECTION, &on_connection, this,           //
                         MHD_OPTION_URI_LOG_CALLBACK, &on_request_line, this,          //
                         MHD_OPTION_NOTIFY_COMPLETED, &on_request_end, this, MHD_OPTION_END));
    if (!daemon_) throw io_error("serve at", listener.url());
  }

  void run_until_stopped() {
    while (!activity::stop_requested()) {
      connections_.end_overdue(false);
      std::this_thread::sleep_for(50ms);
    }
    // No client is left in the queue while the running requests finish.
    ::shutdown(MHD_quiesce_daemon(daemon_.get()), SHUT_RDWR);
    while (connections_.end_overdue(true) > 0) std::this_thread::sleep_for(5ms);
  }

 private:
  using Phase = Connections::Phase;

  static Connections::Connection* record_of(MHD_Connection* connection) {
    return static_cast<Connections::Connection*>(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
  }

  static void on_connection(void* self, MHD_Connection* connection, void** record,
                            MHD_ConnectionNotificationCode code) {
    Connections& connections = static_cast<Daemon*>(self)->connections_;
    const int socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    try {
      if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *record = &connections.add(socket);
      else if (*record != nullptr)
        connections.remove(*record_of(connection));
    } catch (const std::bad_alloc&) {
      connections.turn_away(socket);
      ::shutdown(socket, SHUT_RD);
    }
  }

  // Only here is the target as it was sent. Later the library has decoded it, and cut it at a %00.
  static void* on_request_line(void* self, const char* target, MHD_Connection* connection) {
    auto* record = record_of(connection);
    if (record == nullptr ||
        !static_cast<Daemon*>(self)->connections_.enter(*record, Phase::receiving))
      return nullptr;
    try {
      return new IncomingRequest{target != nullptr ? target : "", record->socket};
    } catch (const std::bad_alloc&) {
      static_cast<Daemon*>(self)->connections_.turn_away(record->socket);
      return nullptr;
    }
  }

  // Called once with the head, then with each piece of the body, and once more at the end.
  static MHD_Result on_progress(void* self, MHD_Connection* connection, const char* /*path*/,
                                const char* method, const char* version, const char* data,
                                std::size_t* size, void** state) {
    auto* incoming = static_cast<IncomingRequest*>(*state);
    if (incoming == nullptr) return MHD_NO;
    try {
      if (!incoming->has_head()) {
        incoming->read_head(connection, method, version);
        if (!incoming->refusal()) return MHD_YES;
      } else if (*size > 0) {
        incoming->add_to_body({data, std::exchange(*size, 0)});
        return MHD_YES;
      }
      return static_cast<Daemon*>(self)->answer(connection, *incoming);
    } catch (const std::exception&) {
      static_cast<Daemon*>(self)->connections_.turn_away(record_of(connection)->socket);
      return MHD_NO;
    }
  }

  MHD_Result answer(MHD_Connection* connection, IncomingRequest& incoming) {
    connections_.enter(*record_of(connection), Phase::answering);
    if (const auto& refusal = incoming.refusal()) return queue_reply(connection, *refusal, true);
    // A proxy that saw another end of a body then has no next request to be wrong about.
    // And a client that keeps asking must not keep a stopping server alive.
    const bool last = incoming.has_body() || activity::stop_requested();
    try {
      return queue_reply(connection, handler_(incoming.accept()), last);
    } catch (const std::exception&) {
      return queue_reply(connection, error_reply(error_for_client()), last);
    }
  }

  static void on_request_end(void* self, MHD_Connection* connection, void** state,
                             MHD_RequestTerminationCode /*how*/) {
    const std::unique_ptr<IncomingRequest> incoming{
        static_cast<IncomingRequest*>(std::exchange(*state, nullptr))};
    auto* record = record_of(connection);
    if (record == nullptr) return;
    if (!incoming || !incoming->accepted()) drain_before_closing(record->socket);
    static_cast<Daemon*>(self)->connections_.enter(*record, Phase::idle);
  }

  const HttpHandler& handler_;
  Connections connections_;
  std::unique_ptr<MHD_Daemon, decltype(&MHD_stop_daemon)> daemon_{nullptr, MHD_stop_daemon};
};

}  // namespace

void serve_http(const Listener& listener, const HttpHandler& handler) {
  Daemon{listener, handler}.run_until_stopped();
}

}  // namespace omnigraph
