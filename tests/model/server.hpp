#pragma once

#include <memory>
#include <omnigraph.hpp>
#include <thread>

namespace model {

/// Serves a store on loopback, from a thread of this process. Only one may exist at a time.
class Server {
 public:
  explicit Server(const omnigraph::Path& store);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Null in a build without the network libraries.
  [[nodiscard]] omnigraph::FeedSource* client() { return client_.get(); }

 private:
  std::jthread thread_;
  std::unique_ptr<omnigraph::FeedSource> client_;
};

}  // namespace model
