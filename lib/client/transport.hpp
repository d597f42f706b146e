#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/client/client.hpp"
#include "lib/client/http_client.hpp"
#include "lib/client/omnigraph_adapter.hpp"
#include "lib/text/json.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {

/// The server said something that this protocol does not allow.
[[nodiscard]] Error bad_reply(std::string_view problem);

/// Reads a small answer with `read`, which may take its shape for granted.
template <class Read>
auto read_document(const std::string& text, Read read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception&) {
    throw bad_reply("it is not the JSON that this route gives");
  }
}

/// The server lacks a route, or a parameter of one.
struct NotOffered : Error {
  NotOffered(const Error& error, std::string name) : Error{error}, parameter{std::move(name)} {}

  std::string parameter;  ///< Empty for a route.
};

/// Requests to one graph of a server. An outage gets a few attempts and is then a busy error; any
/// other failure is thrown as the Error that it would be locally.
class Transport {
 public:
  explicit Transport(const ClientSettings& settings);

  /// `route` is what follows `/graphs/{id}`.
  [[nodiscard]] std::string get(const std::string& route, const QueryValues& query = {});
  /// Streams the answer to `receive`. Once that has had a byte, nothing is retried.
  void post(const std::string& route, const std::string& body,
            const std::function<void(const HttpAnswer&, std::string_view)>& receive);

  /// While this is set and returns true, an outage is waited out, with warnings.
  std::function<bool()> keep_waiting;

 private:
  std::string exchange(HttpCall call);

  HttpClient client_;
  std::string graph_path_;
  std::vector<std::string> headers_;
  OmnigraphHttp omnigraph_;
};

}  // namespace omnigraph
