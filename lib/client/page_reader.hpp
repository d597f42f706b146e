#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "lib/client/served_catalogs.hpp"
#include "omnigraph/change.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph {

/// Turns a server's pages back into the stream of changes. A block that spans pages stays one.
class PageReader {
 public:
  /// A block that names its catalog is read by that one. For the others, `values` decides.
  PageReader(ChangeSink& sink, ServedCatalogs& catalogs, Values values);
  PageReader(const PageReader&) = delete;
  PageReader& operator=(const PageReader&) = delete;
  ~PageReader();

  Trailer read_feed_page(std::string body);
  /// A page of one commit or one diff.
  Trailer read_block_page(std::string body);
  /// Ends the block that a page token left open.
  void close_block();

  [[nodiscard]] std::uint64_t blocks_begun() const;
  /// Whether a block had no changes, as one that changes the schema has from Omnigraph's server.
  [[nodiscard]] bool saw_empty_block() const;
  /// The commit whose block is open; for a diff, its newer end.
  [[nodiscard]] const std::optional<std::string>& open_commit() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace omnigraph
