#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "omnigraph/file.hpp"

namespace omnigraph {

struct ServerSettings {
  std::map<std::string, Path> stores;  ///< By graph id.
  std::string bind = "127.0.0.1:8080";
  std::optional<std::string> tokens_json;    ///< An object from actors to tokens.
  std::optional<std::string> default_token;  ///< Without that: the token of the actor "default".
  std::optional<std::string> policy_json;
  bool unauthenticated = false;
  std::function<void(const std::string& url)> on_listening;
};

/// The browser view of one store, for whoever has its URL on this machine.
struct ViewerSettings {
  Path store;
  std::uint64_t port = 0;            ///< 0 picks a free one.
  std::optional<std::string> token;  ///< The secret in the URL; by default a random one.
  std::function<void(const std::string& url)> on_listening;
};

/// Serves until `activity::request_stop`, and then lets running requests finish.
/// Throws before it listens if a store, the tokens or the policy cannot be used.
void serve(const ServerSettings& settings);

/// The same for the browser view alone, with the owner's pages.
void serve_viewer(const ViewerSettings& settings);

}  // namespace omnigraph
