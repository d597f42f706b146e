#include <fmt/format.h>

#include <set>
#include <utility>

#include "lib/sql/search.hpp"
#include "lib/sql/tables.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/state/state.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/index_hash.hpp"

namespace omnigraph::sql {
namespace {

/// The entities of one type at the head, or at the commit that the table's argument names.
class StateScan final : public TableScan {
 public:
  StateScan(Session& session, TypeLife& life, const std::vector<TableColumn>& columns)
      : session_{session}, life_{life}, columns_{columns} {}

  void start(const Search& search) override {
    all_.reset();
    ids_.clear();
    const SearchTerm* argument = search.equal(ColumnRole::argument);
    if (const std::string name = argument != nullptr ? argument->text : "HEAD";
        !state_ || name != name_)
      go_to(name);
    if (shape_->type == nullptr) return;
    if (auto id = id_for(*shape_->type, search)) {
      ids_.push_back(std::move(*id));
    } else if (!find_edges(search, ColumnRole::from) && !find_edges(search, ColumnRole::to)) {
      all_ = std::make_unique<State::Scan>(*state_, *shape_->type);
    }
  }

  bool next() override {
    session_.tick();
    is_split_ = false;
    if (all_) return all_->next();
    while (!ids_.empty()) {
      id_ = std::move(ids_.back());
      ids_.pop_back();
      if (const MaybeImage image = state_->find(*shape_->type, id_)) {
        image_ = *image;
        return true;
      }
    }
    return false;
  }

  Value value(std::size_t column) override {
    if (column == 0) return id();
    if (columns_[column].role == ColumnRole::argument) return std::string_view{name_};
    const Slot slot = columns_[column].slots.front();
    if (!life_.is_end(slot) && shape_->properties[slot] == nullptr) {
      warn_of_missing(column);
      return {};
    }
    if (!std::exchange(is_split_, true)) fields_.split(all_ ? all_->image() : image_);
    return life_.value(*shape_, fields_, slot);
  }

  std::string row_key() override { return fmt::format("{}{}{}", name_, '\0', id()); }

 private:
  [[nodiscard]] std::string_view id() const { return all_ ? all_->id() : id_; }

  void go_to(const std::string& name) {
    const store::CommitRow commit = resolve_commit(session_.tx, name, session_.branch);
    if (commit.retention > store::Retention::state) {
      const store::CommitRow& oldest = session_.oldest();
      throw gap_at(commit).reworded(
          fmt::format("cleanup has reclaimed the graph as it was at '{}'", name),
          fmt::format("name a commit with position >= {}, such as '{}'", oldest.version,
                      oldest.id));
    }
    name_ = name;
    state_ = std::make_unique<State>(session_.tx, commit);
    shape_ = &life_.shape_at(commit.catalog);
    if (shape_->type == nullptr && warned_.insert(0).second)
      session_.warn(fmt::format("there is no type {} at '{}', so it has no rows there",
                                life_.last().name, name));
  }

  // Once for each column, since a join may name thousands of commits.
  void warn_of_missing(std::size_t column) {
    if (!warned_.insert(column).second) return;
    session_.warn(fmt::format("{} has no property '{}' at '{}', so it is null there",
                              life_.last().name, columns_[column].name, name_));
  }

  // False if the search names no node at that end, or one with too many edges to hold.
  bool find_edges(const Search& search, ColumnRole end) {
    constexpr std::size_t most_edges = 100'000;
    const Type& type = *shape_->type;
    if (search.equal(end) == nullptr) return false;
    const Slot slot = end == ColumnRole::from ? from_slot : to_slot;
    const auto node = id_for(shape_->catalog->at(slot == from_slot ? type.from_type : type.to_type),
                             search.equal(end));
    if (!node) return false;
    const std::string json = json_string(*node);
    std::string tuple;
    fields_.clear();
    fields_.set(slot, json);
    index_tuple(tuple, fields_, type.indexes.at(slot));
    state_->holders(type, slot, tuple, [&](std::string_view id, Image /*image*/) {
      ids_.emplace_back(id);
      return ids_.size() < most_edges;
    });
    return ids_.size() < most_edges;
  }

  Session& session_;
  TypeLife& life_;
  const std::vector<TableColumn>& columns_;
  std::set<std::size_t> warned_;  ///< Columns; 0 stands for the type.

  std::string name_;
  std::unique_ptr<State> state_;
  const TypeLife::Shape* shape_ = nullptr;
  std::unique_ptr<State::Scan> all_;  ///< Null if the pass is over `ids_`.
  std::vector<std::string> ids_;
  std::string id_;
  Image image_;
  Fields fields_;
  bool is_split_ = false;
};

}  // namespace

VirtualTable state_table(TypeNumber type, Session& session) {
  auto life = std::make_shared<TypeLife>(session, type);
  const std::vector<TableColumn> columns = state_columns(session, *life);
  return {columns, 1e6, [&session, life, columns] {
            return std::make_unique<StateScan>(session, *life, columns);
          }};
}

}  // namespace omnigraph::sql
