#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "omnigraph/feed.hpp"

namespace omnigraph {

/// How a client treats the values of Omnigraph's server, whose blocks do not name their catalog.
enum class RemoteValues : std::uint8_t {
  as_sent,
  typed,  ///< Read as `load` would, by the served schema. Blocks then carry a catalog.
};

struct ClientSettings {
  std::string url;
  std::string graph;
  std::optional<std::string> token;
  RemoteValues values = RemoteValues::as_sent;
};

/// The feed of a graph on a server, ours or Omnigraph's. It connects on first use.
[[nodiscard]] std::unique_ptr<FeedSource> connect(const ClientSettings& settings);

}  // namespace omnigraph
