#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "store/base/file.hpp"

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

}  // namespace omnigraph
