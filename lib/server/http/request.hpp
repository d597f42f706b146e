#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace omnigraph {

struct HttpRequest {
  std::string method;
  std::string path;   ///< As sent, so still percent-encoded.
  std::string query;  ///< What follows the `?`, as sent.
  /// Values as sent, by names in lower case. Those of a repeated name are joined by commas.
  std::map<std::string, std::string> headers;
  std::string body;
  std::function<bool()> client_has_left;

  [[nodiscard]] std::optional<std::string> header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::nullopt : std::optional{found->second};
  }
};

}  // namespace omnigraph
