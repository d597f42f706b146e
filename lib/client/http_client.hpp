#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace omnigraph {

using QueryValues = std::vector<std::pair<std::string, std::string>>;

struct HttpAnswer {
  int status = 0;
  std::map<std::string, std::string> headers;  ///< By names in lower case.
  std::string body;
  bool streamed = false;              ///< `receive` has had bytes.
  std::optional<std::string> outage;  ///< Why no whole answer came, if that may pass.

  [[nodiscard]] std::optional<std::string> header(std::string_view name) const;
};

struct HttpCall {
  std::string target;  ///< What follows the server's URL.
  std::vector<std::string> headers;
  std::optional<std::string> body;  ///< JSON, which makes it a POST.
  std::chrono::seconds held{0};     ///< How long the server is asked to stay silent.
  /// Takes the body of a 200 piece by piece. What it throws ends the call.
  std::function<void(const HttpAnswer&, std::string_view)> receive;
};

/// Makes a single attempt on one server. It throws for a failure that trying again cannot mend.
using HttpClient = std::function<HttpAnswer(const HttpCall&)>;

/// Through libcurl. It checks certificates, honours the proxy variables, follows no redirect, and
/// keeps its connection between calls. Throws unless `url` is a plain http or https URL.
[[nodiscard]] HttpClient make_http_client(const std::string& url);

}  // namespace omnigraph
