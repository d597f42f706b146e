#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/feed/change.hpp"
#include "lib/graph.hpp"
#include "store/base/activity.hpp"
#include "store/commits.hpp"
#include "store/log.hpp"
#include "store/versions.hpp"

namespace omnigraph {

/// The graph as it is at one commit, inside a transaction. An image that it gives has the shape
/// of the Type that was asked for, and lasts until the next image is taken from this State.
class State {
 public:
  State(Graph& graph, const store::CommitRow& commit);
  State(store::Database& db, store::View view, std::shared_ptr<const Catalog> catalog);
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  [[nodiscard]] const store::View& view() const { return view_; }
  [[nodiscard]] const Catalog& catalog() const { return *catalog_; }
  [[nodiscard]] const std::shared_ptr<const Catalog>& shared_catalog() const { return catalog_; }

  /// Both are cheapest when called in the order of a commit's changes.
  [[nodiscard]] MaybeImage find(const Type& type, std::string_view id);
  [[nodiscard]] bool contains(const Type& type, std::string_view id) {
    return locate(type, id).has_value();
  }

  /// Visits the entities whose values in `type.indexes[index]` are `tuple`, until told to stop.
  void holders(const Type& type, std::size_t index, std::string_view tuple,
               const std::function<bool(std::string_view id, Image image)>& visit);

  /// Sends every entity of `type`, as an insert or a delete.
  void send_all(const Type& type, Op op, ChangeSink& sink);

  /// The entities of one type, in id order. Many commits scatter them over the log, so it reads
  /// a batch of ids ahead, and fetches their images in the log's order.
  class Scan {
   public:
    Scan(State& state, const Type& type);
    [[nodiscard]] bool next();
    /// Lasts until the next call of `next`.
    [[nodiscard]] std::string_view id() const { return id_of(batch_[at_]); }
    [[nodiscard]] Image image();

   private:
    struct Entry {
      store::Position position;
      std::uint32_t id_begin;
      std::uint32_t id_size;
      std::uint32_t image_begin = 0;
      std::uint32_t image_size = 0;  ///< 0 unless it was fetched ahead.
    };

    [[nodiscard]] std::string_view id_of(const Entry& entry) const {
      return {&ids_[entry.id_begin], entry.id_size};
    }
    void read_batch();
    void fetch_ahead();

    State& state_;
    const Type& type_;
    store::VersionCursor cursor_;
    std::vector<Entry> batch_;
    std::size_t at_ = 0;
    std::string ids_;
    std::string images_;
    activity::Ticker ticker_;
  };

 private:
  std::optional<store::Version> locate(const Type& type, std::string_view id);
  Image image_at(const Type& type, std::string_view id, store::Position position);

  store::Database& db_;
  store::View view_;
  std::shared_ptr<const Catalog> catalog_;
  store::LogFetcher log_;
  std::optional<store::VersionCursor> cursor_;
  TypeNumber cursor_type_{};
  std::string scratch_;
};

/// Throws a gap unless cleanup has left at least `needed` of `commit`.
void require_state(const store::CommitRow& commit,
                   store::Retention needed = store::Retention::state);

/// How many entities of each type there are at `commit`, from the counts of its chain.
[[nodiscard]] std::map<TypeNumber, std::uint64_t> count_entities(Graph& graph,
                                                                 const store::CommitRow& commit);

}  // namespace omnigraph
