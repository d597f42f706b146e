#pragma once

#include <memory>

#include "lib/client/settings.hpp"
#include "omnigraph/feed.hpp"

namespace omnigraph {

/// The feed of a graph on a server, ours or Omnigraph's. It connects on first use.
[[nodiscard]] std::unique_ptr<FeedSource> connect(const ClientSettings& settings);

}  // namespace omnigraph
