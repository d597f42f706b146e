#pragma once

#include <memory>

#include "lib/client/client.hpp"
#include "lib/replica/postgres/postgres.hpp"
#include "lib/server/server.hpp"
#include "omnigraph/feed.hpp"

namespace omnigraph::cli {

/// The entry points into HTTP and PostgreSQL, which only omnigraph-http links.
struct Network {
  std::unique_ptr<FeedSource> (*connect)(const ClientSettings&);
  void (*serve)(const ServerSettings&);
  void (*serve_viewer)(const ViewerSettings&);
  decltype(&make_postgres_sink) postgres_sink;
  decltype(&read_postgres_position) postgres_position;
  decltype(&postgres_label) postgres_name;
};

}  // namespace omnigraph::cli
