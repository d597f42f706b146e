#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "omnigraph/commit.hpp"
#include "omnigraph/file.hpp"

/// An open store.
namespace omnigraph {

class Catalog;
namespace store {

class Store;
}  // namespace store

inline constexpr std::string_view main_branch = "main";
inline constexpr std::chrono::milliseconds default_patience = std::chrono::seconds{30};

[[nodiscard]] std::string_view release_version();
[[nodiscard]] int store_format_version();

/// An open graph, for one thread at a time. Any number may be open on one file, in any processes.
/// It holds no transaction between calls, and every call sees whole commits only.
class Graph {
 public:
  /// Makes a store with one commit, and any missing directories. Never replaces a file.
  /// `schema_name` is what errors call the schema.
  static void create(const Path& path, std::string_view schema_source,
                     std::string_view schema_name = "schema");

  /// Never creates a store. A write waits `patience` for its turn, then throws a busy error.
  explicit Graph(Path path, std::chrono::milliseconds patience = default_patience);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// Opens the path again if another file has taken the place of the store or of a side file, as
  /// every read does. It also moves commits that a reader held up from the WAL into the store's
  /// own file, so a process that stays should call it when it is idle. Only between reads.
  void refresh();
  [[nodiscard]] std::chrono::milliseconds patience() const { return patience_; }
  /// The schema of `main`, with the past names of every type.
  [[nodiscard]] std::shared_ptr<const Catalog> catalog();

  // The rest serves the library itself.
  explicit Graph(std::unique_ptr<store::Store> store);
  [[nodiscard]] store::Store& store();

 private:
  friend class Reading;
  friend class Writing;

  /// The open store, made current unless a transaction is open.
  store::Store& current_store();

  Path path_;
  std::chrono::milliseconds patience_;
  std::unique_ptr<store::Store> store_;  ///< Null after it could not be opened again.
  std::string identity_;
  std::map<store::Seq, std::shared_ptr<const Catalog>> catalogs_;
};

}  // namespace omnigraph
