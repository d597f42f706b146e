#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "store/base/file.hpp"

/// What the two ends of HTTP are told. This header needs no HTTP library.
namespace omnigraph {

/// Carries an error's hint, percent-encoded.
inline constexpr const char* hint_header = "X-Omnigraph-Hint";
/// On every answer of our server after release 0.1. Such a server refuses whatever it does not
/// know, and its errors have keys that tell them apart.
inline constexpr const char* release_header = "X-Omnigraph-Release";

/// How a client treats the values of a server whose blocks do not name their catalog.
enum class Values : std::uint8_t {
  as_sent,
  typed,  ///< Read as `load` would, by the served schema. Blocks then carry a catalog.
};

struct ClientSettings {
  std::string url;
  std::string graph;
  std::optional<std::string> token;
  Values values = Values::as_sent;
};

struct ServerSettings {
  std::map<std::string, Path> stores;  ///< By graph id.
  std::string bind = "127.0.0.1:8080";
  std::optional<std::string> tokens_json;    ///< An object from actors to tokens.
  std::optional<std::string> default_token;  ///< Without that: the token of the actor "default".
  std::optional<std::string> policy_json;
  bool unauthenticated = false;
  std::function<void(const std::string& url)> on_listening;
};

}  // namespace omnigraph
