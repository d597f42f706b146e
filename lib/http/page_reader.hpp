#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/feed/change.hpp"
#include "lib/format/writer.hpp"

namespace omnigraph {

/// A schema that a server gave.
struct ServedCatalog {
  std::shared_ptr<const Catalog> catalog;
  bool exact =
      false;  ///< It is the asked commit's, with real type ids. Otherwise it is the newest.
};

/// Turns a server's pages back into the stream of changes. A commit that spans pages is one block.
class PageReader {
 public:
  using CatalogSource = std::function<ServedCatalog(const std::string& commit_id)>;

  /// With `catalog_at`, values are read as `load` would read them. Without, they pass as sent.
  PageReader(ChangeSink& sink, CatalogSource catalog_at);
  PageReader(const PageReader&) = delete;
  PageReader& operator=(const PageReader&) = delete;
  ~PageReader();

  Trailer read_feed_page(std::string body);
  Trailer read_commit_page(std::string body);
  /// Ends the block that a page token left open.
  void close_block();

  [[nodiscard]] std::uint64_t blocks_begun() const;
  /// The commit whose block is open.
  [[nodiscard]] const std::optional<std::string>& open_commit() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace omnigraph
