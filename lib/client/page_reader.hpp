#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "lib/client/omnigraph_adapter.hpp"
#include "lib/client/sent_change.hpp"
#include "lib/client/served_catalogs.hpp"
#include "omnigraph/change.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph {

/// Turns a server's pages back into the stream of changes. A block that spans pages stays one.
class PageReader {
 public:
  /// A block that names its catalog is read by that one, and any other by `unnamed`.
  PageReader(ChangeSink& sink, ServedCatalogs& catalogs, OmnigraphTypes unnamed)
      : sink_{sink}, catalogs_{catalogs}, unnamed_{std::move(unnamed)} {}

  /// A page of the feed has a list of blocks. One of a commit or of a diff is itself a block.
  enum class Shape : std::uint8_t { feed, one_block };

  /// Sets `trailer` before it sends the first block.
  void read(std::string body, Shape shape, Trailer& trailer);
  /// Ends the block that a page token left open.
  void close_block();

  [[nodiscard]] std::uint64_t blocks_begun() const { return blocks_begun_; }
  /// The commit whose block is open; for a diff, its newer end.
  [[nodiscard]] const std::optional<std::string>& open_commit() const { return open_commit_; }

 private:
  void read_block(simdjson::ondemand::object& sent, Shape shape);
  [[nodiscard]] const Type& type_in_catalog();

  ChangeSink& sink_;
  ServedCatalogs& catalogs_;
  OmnigraphTypes unnamed_;
  simdjson::ondemand::parser parser_;
  SentChange change_;

  std::uint64_t blocks_begun_ = 0;
  std::optional<std::string> open_commit_;
  std::shared_ptr<const Catalog> catalog_;  ///< Null if the open block names none.
  std::optional<std::string> older_end_;    ///< Of a diff.
  std::shared_ptr<const Catalog> older_catalog_;
  const Type* last_type_ = nullptr;
};

}  // namespace omnigraph
