#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace omnigraph {

/// How a client treats the values of Omnigraph's server, whose blocks do not name their catalog.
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

}  // namespace omnigraph
