#pragma once

#include <vector>

#include "tests/model/blocks.hpp"
#include "tests/model/server.hpp"

namespace model {

/// Holds what can be read from the store, locally and through a server, against the model.
class Auditor {
 public:
  explicit Auditor(World& world) : world_{world}, server_{world.graph.folder / "graph.omni"} {}

  /// Reads all that is new, and samples of the rest.
  void audit();
  /// Reads every commit and every readable graph.
  void audit_everything();

 private:
  /// A consumer with a saved cursor.
  struct Follower {
    std::string branch;
    int lifetime = 0;
    Lens lens;
    og::Start start;
    Index at = root;
  };

  /// Calls `read` with the store or with its server.
  void read_either(const std::function<void(og::FeedSource&)>& read);
  void audit_graph(Index index, const std::string& name);
  void audit_commit(Index index);
  void audit_range();
  [[nodiscard]] Follower new_follower();
  /// Returns false once the follower can go no further.
  bool follow(Follower& follower);
  void audit_replica();

  World& world_;
  Server server_;
  Index audited_ = root;
  Index replica_at_ = root;
  std::vector<Follower> followers_;
};

}  // namespace model
