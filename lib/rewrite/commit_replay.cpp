#include "lib/rewrite/commit_replay.hpp"

#include <fmt/format.h>

#include <set>

#include "lib/io/sorter.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/value.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph::rewriting {
namespace {

constexpr std::size_t replay_sort_memory = std::size_t{32} << 20;

/// What the types of one commit tell those that follow them. Nodes come before edges.
struct Moves {
  /// The edges whose nodes have changed their ids, as old id and old type id.
  Sorter edges{replay_sort_memory};
  std::set<TypeNumber> compared_whole;  ///< By new number.
};

/// The changes of one type in one commit.
class TypeReplay {
 public:
  TypeReplay(const ReplayedCommit& commit, const TypeMapping& type, Moves& moves)
      : commit_{commit},
        base_{commit.write.base()},
        type_{type},
        earlier_{commit.before.schema().find(type.now->number)},
        moves_{moves} {}

  void run() {
    if (!type_.missing_key.empty()) {
      if (!State::Scan{commit_.after.old(), *type_.old}.next()) return;
      commit_.misfits.add(
          type_.old->id, "",
          fmt::format("{} has no column '{}' for its key", type_.old->name, type_.missing_key));
      return;
    }
    Sorter old_ids = candidates();
    std::string last;
    for (auto ids = old_ids.read(); ids.next();) {
      if (ids.key() != last) compare(last = ids.key());
    }
    match_rows();
    put_wanted();
  }

 private:
  [[nodiscard]] bool must_compare_whole() const {
    const auto renews_ids = [&](TypeNumber node) {
      return moves_.compared_whole.contains(node) && commit_.after.schema().at(node).changes_ids;
    };
    const Type& now = *type_.now;
    return earlier_ == nullptr || !type_.carries_over(*earlier_) ||
           (now.kind == Kind::edge && (renews_ids(now.from_type) || renews_ids(now.to_type)));
  }

  // The old ids of the entities that may differ, some of them twice.
  Sorter candidates() {
    Sorter ids{replay_sort_memory};
    const auto add_all = [&](MendedState& state, const Type& old) {
      for (State::Scan scan{state.old(), old}; scan.next();) ids.add(scan.id());
    };
    if (must_compare_whole()) {
      moves_.compared_whole.insert(type_.now->number);
      if (earlier_ != nullptr) add_all(commit_.before, *earlier_->old);
      add_all(commit_.after, *type_.old);
      return ids;
    }
    for (LogMerge touched = commit_.touched.take_ids(type_.old->number); touched.next();)
      ids.add(touched.id());
    for (const auto& [entity, line] : commit_.misfits.left_out_before()) {
      if (entity.first == type_.old->id) ids.add(entity.second);
    }
    if (type_.now->kind == Kind::node) return ids;
    for (auto moved = moves_.edges.read(); moved.next();) {
      if (moved.value() == type_.old->id) ids.add(moved.key());
    }
    return ids;
  }

  // The id under which the base has the entity, if it may have it.
  std::optional<std::string> id_before(const std::string& old_id) {
    if (earlier_ == nullptr ||
        commit_.misfits.left_out_before().contains({earlier_->old->id, old_id}))
      return std::nullopt;
    const auto id = commit_.before.id_of(*earlier_, old_id);
    return id && earlier_->matches_rows ? commit_.row_ids.find(base_, *type_.now, old_id) : id;
  }

  std::optional<MendedState::Entity> entity_after(const std::string& old_id) {
    try {
      return commit_.after.find(type_, old_id);
    } catch (const BadInput& fault) {
      report(old_id, fault.what());
      return std::nullopt;
    }
  }

  void report(const std::string& old_id, std::string_view fault) {
    commit_.misfits.add(type_.old->id, old_id,
                        fmt::format("{} '{}': {}", type_.old->name, excerpt(old_id), fault));
  }

  void compare(const std::string& old_id) {
    const std::optional<std::string> was = id_before(old_id);
    const std::optional<MendedState::Entity> now = entity_after(old_id);
    if (type_.matches_rows) {
      compare_rows(old_id, was, now);
      return;
    }
    if (was) wanted_.add(*was);
    if (now) want(now->id, old_id, now->image);
    if (type_.changes_ids && was != (now ? std::optional{now->id} : std::nullopt))
      note_move(old_id);
  }

  void want(std::string_view id, std::string_view old_id, Image image) {
    value_.clear();
    append_sized(value_, old_id);
    wanted_.add(id, value_ += image);
  }

  // The old graph has not touched the edges of a node that it only updated.
  void note_move(const std::string& old_id) {
    const auto edge_types = commit_.after.schema().old().edges_at(*type_.old);
    if (edge_types.empty() || moves_.compared_whole.contains(type_.now->number) ||
        !commit_.before.old().contains(*earlier_->old, old_id)) {
      return;
    }
    for (const auto& [edge, end] : edge_types) {
      commit_.after.old().holders(*edge, end, json_string(old_id),
                                  [&, edge = edge](std::string_view id, Image) {
                                    moves_.edges.add(id, edge->id);
                                    return true;
                                  });
    }
  }

  // A row that has lost its key is known by its values alone. One that never had a key is updated
  // where it was, and keeps an id that a user gave it.
  void compare_rows(const std::string& old_id, const std::optional<std::string>& was,
                    const std::optional<MendedState::Entity>& now) {
    if (type_.old->key.empty() && ((was && now) || !RowIds::is_made_up(old_id))) {
      if (was) wanted_.add(*was);
      if (now) want_row(was.value_or(old_id), old_id, now->image);
      return;
    }
    if (const MaybeImage image = was ? base_.find(*type_.now, *was) : std::nullopt)
      leaving_.add(*image, was.value_or(""));
    if (now) coming_.add(now->image, old_id);
  }

  void want_row(const std::string& id, std::string_view old_id, Image image) {
    const Write& write = commit_.write;
    commit_.row_ids.assign(base_, *type_.now, old_id, id, write.branch().lane, write.seq());
    want(id, old_id, image);
  }

  void match_rows() {
    auto left = leaving_.read();
    bool more = left.next();
    for (auto come = coming_.read(); come.next();) {
      for (; more && left.key() < come.key(); more = left.next()) wanted_.add(left.value());
      const std::string_view old_id = come.value();
      std::string id{old_id};
      if (more && left.key() == come.key()) {
        wanted_.add(id = left.value());
        more = left.next();
      } else if (!type_.old->key.empty() || base_.contains(*type_.now, id)) {
        id = commit_.row_ids.make_up(base_, *type_.now, old_id, come.key());
      }
      want_row(id, old_id, come.key());
    }
    for (; more; more = left.next()) wanted_.add(left.value());
  }

  void put_wanted() {
    auto reader = wanted_.read();
    for (bool more = reader.next(); more;) {
      const std::string id{reader.key()};
      bool vacated = false;
      std::optional<std::string> holder;
      for (; more && reader.key() == id; more = reader.next()) {
        ByteReader value{reader.value()};
        if (value.empty()) {
          vacated = true;
          continue;
        }
        const std::string old_id{value.sized()};
        if (holder) {
          report(old_id, fmt::format("its new key '{}' is also that of '{}'", excerpt(id),
                                     excerpt(*holder)));
        } else if (commit_.write.put(*type_.now, id, value.rest()) && !vacated &&
                   type_.changes_ids) {
          report(old_id,
                 fmt::format("its new key '{}' is also that of an earlier entity", excerpt(id)));
        }
        if (!holder) holder = old_id;
      }
      if (!holder) commit_.write.put(*type_.now, id, std::nullopt);
    }
  }

  const ReplayedCommit& commit_;
  State& base_;
  const TypeMapping& type_;
  const TypeMapping* earlier_;  ///< Null if the new graph did not have the type before.
  Moves& moves_;

  /// By new id: an empty value where an entity leaves it, and then the old id and image of each
  /// that wants it.
  Sorter wanted_{replay_sort_memory};
  Sorter leaving_{replay_sort_memory};  ///< The images and new ids of rows that go.
  Sorter coming_{replay_sort_memory};   ///< The images and old ids of rows that come.
  std::string value_;
};

}  // namespace

void put_changes(const ReplayedCommit& commit) {
  Moves moves;
  const SchemaMapping& schema = commit.after.schema();
  for (const Type* type : schema.now().change_order())
    TypeReplay{commit, schema.at(type->number), moves}.run();
}

}  // namespace omnigraph::rewriting
