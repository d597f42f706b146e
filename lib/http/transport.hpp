#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/http/settings.hpp"
#include "store/base/error.hpp"

namespace httplib {
class Client;
}

namespace omnigraph {

using QueryValues = std::vector<std::pair<std::string, std::string>>;

/// The server said something that this protocol does not allow.
[[nodiscard]] Error bad_reply(std::string_view problem);

/// Requests to one graph of a server. It checks certificates, follows no redirect, retries a failed
/// connection, a 429 and a 503, and throws any other failure as the Error that it would be locally.
class Transport {
 public:
  explicit Transport(const ClientSettings& settings);
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  ~Transport();

  /// `route` is what follows `/graphs/{id}`.
  [[nodiscard]] std::string get(const std::string& route, const QueryValues& query = {});
  /// Streams the answer to `receive`. Once that has had a byte, nothing is retried.
  void post(const std::string& route, const std::string& body,
            const std::function<void(std::string_view)>& receive);

 private:
  struct Attempt;

  Attempt attempt(const std::string& target, const std::string* body,
                  const std::function<void(std::string_view)>& receive);
  std::string exchange(const std::string& target, const std::string* body,
                       const std::function<void(std::string_view)>& receive);

  std::string origin_;
  std::string base_path_;
  std::string authorization_;
  std::unique_ptr<httplib::Client> client_;
};

}  // namespace omnigraph
