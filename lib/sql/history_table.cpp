#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "lib/cursor/commit_reader.hpp"
#include "lib/io/sorter.hpp"
#include "lib/sql/search.hpp"
#include "lib/sql/tables.hpp"
#include "lib/state/state.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph::sql {
namespace {

using store::Seq;

/// Each version of each entity. A pass sorts the changes by id and commit, so that the one after a
/// version is the one that ends it.
class HistoryScan final : public TableScan {
 public:
  HistoryScan(Session& session, TypeLife& life, const std::vector<TableColumn>& columns)
      : session_{session}, life_{life}, columns_{columns}, log_{session.tx.log_fetcher()} {}

  void start(const Search& search) override {
    const store::CommitRow& oldest = session_.oldest();
    store::VersionRange range = positions_for(session_, search);
    if (oldest.seq != Seq::root && range.first <= oldest.version) {
      session_.warn(
          fmt::format("cleanup has shortened the history of {}: it begins at position {}, {}",
                      life_.last().name, oldest.version, time_text(oldest.created_at)));
    }
    range.intersect({oldest.version, session_.head.version});
    sorted_.reset();
    changes_ = std::make_unique<Sorter>(sort_bytes);
    if (const auto id = id_for(life_.last(), search)) {
      add_versions_of(*id);
    } else if (range.first == range.last && range.first > oldest.version) {
      each_change(range, [&](const Change& change, Seq /*seq*/) { add_versions_of(change.id); });
    } else if (!range.empty()) {
      if (range.first == oldest.version) add_oldest_graph();
      // Any later commit may end one of the wanted versions.
      each_change(
          {std::max(range.first, oldest.version + 1), session_.head.version},
          [&](const Change& change, Seq seq) { add(change.id, seq, change.op, change.after); });
    }
    sorted_ = std::make_unique<Sorter::Reader>(changes_->read());
    has_more_ = sorted_->next();
  }

  bool next() override {
    while (has_more_) {
      session_.tick();
      id_ = sorted_->key();
      record_ = sorted_->value();
      has_more_ = sorted_->next();
      if (static_cast<Op>(record_[seq_bytes]) == Op::remove) continue;
      begin_ = seq_in(record_);
      end_ = has_more_ && sorted_->key() == id_ ? seq_in(sorted_->value()) : dropping_commit();
      shape_ = nullptr;
      return true;
    }
    return false;
  }

  Value value(std::size_t column) override {
    if (column == 0) return std::string_view{id_};
    if (columns_[column].slots.empty()) {
      // The last columns are `replica::version_columns`.
      const std::size_t own = column + replica::version_columns.size() - columns_.size();
      const Seq seq = own % 2 == 0 ? begin_ : end_;
      if (seq == Seq::none) return {};
      const CommitLabel& commit = session_.label_of(seq);
      return std::string_view{own < 2 ? commit.time : commit.id};
    }
    if (shape_ == nullptr) {
      shape_ = &life_.shape_at(session_.label_of(begin_).catalog);
      fields_.split(std::string_view{record_}.substr(seq_bytes + 1));
    }
    Slot slot = columns_[column].slots.front();
    for (const Slot one : columns_[column].slots) {
      if (shape_->properties[one] != nullptr) slot = one;
    }
    return life_.value(*shape_, fields_, slot);
  }

  std::string row_key() override { return record_.substr(0, seq_bytes) + id_; }

 private:
  static constexpr std::size_t sort_bytes = std::size_t{24} << 20;
  static constexpr std::size_t seq_bytes = 8;

  static Seq seq_in(std::string_view record) {
    return static_cast<Seq>(ByteReader{record}.fixed(seq_bytes));
  }

  void add(std::string_view id, Seq seq, Op op, Image image) {
    session_.tick();
    record_.clear();
    append_fixed(record_, static_cast<std::uint64_t>(seq), seq_bytes);
    changes_->add(id, record_.append(1, static_cast<char>(op)).append(image));
  }

  template <class Visit>
  void each_change(const store::VersionRange& range, const Visit& visit) {
    // The name also selects any other type that once had it.
    CommitReader reader{session_.tx, Selection{{.types = {life_.last().name}}, *session_.catalog}};
    for (CommitWalk walk{session_, range}; const store::CommitRow* commit = walk.next();) {
      for (reader.open(*commit); reader.current() != nullptr; reader.step()) {
        if (reader.current()->type->number == life_.last().number)
          visit(*reader.current(), commit->seq);
      }
    }
  }

  // Null if that graph has no entity of the type.
  const Type* oldest_type() {
    const store::CommitRow& oldest = session_.oldest();
    if (oldest.seq == Seq::root) return nullptr;
    if (!oldest_graph_) oldest_graph_ = std::make_unique<State>(session_.tx, oldest);
    return life_.shape_at(oldest.catalog).type;
  }

  void add_oldest_graph() {
    const Type* type = oldest_type();
    if (type == nullptr) return;
    for (State::Scan scan{*oldest_graph_, *type}; scan.next();)
      add(scan.id(), session_.oldest().seq, Op::insert, scan.image());
  }

  void add_versions_of(std::string_view id) {
    const Seq oldest = session_.oldest().seq;
    session_.tx.scan_versions_of(session_.view, life_.last().number, id,
                                 [&](const store::Version& version) {
                                   const Seq seq = store::seq_of(version.position);
                                   if (seq <= oldest) return false;
                                   const store::LogRecord record = log_.fetch(version.position);
                                   add(id, seq, record.op, record.after);
                                   return true;
                                 });
    if (const Type* type = oldest_type()) {
      if (const MaybeImage image = oldest_graph_->find(*type, id))
        add(id, oldest, Op::insert, *image);
    }
  }

  // The commit that ends all versions by dropping the type, if there is one. A merge may have
  // brought the drop, so it is the first commit whose schema is newer than the type's last.
  Seq dropping_commit() {
    if (!life_.is_dropped() || dropped_at_ != Seq::none) return dropped_at_;
    const auto has_type = [&](std::int64_t version) {
      return session_.commit_with_version(version).catalog <= life_.last_schema();
    };
    const auto versions = std::views::iota(session_.oldest().version, session_.head.version);
    return dropped_at_ =
               session_.commit_with_version(*std::ranges::partition_point(versions, has_type)).seq;
  }

  Session& session_;
  TypeLife& life_;
  const std::vector<TableColumn>& columns_;
  store::LogFetcher log_;
  std::unique_ptr<State> oldest_graph_;
  Seq dropped_at_ = Seq::none;

  std::unique_ptr<Sorter> changes_;  ///< From an id to a record: a seq, an op and an image.
  std::unique_ptr<Sorter::Reader> sorted_;
  bool has_more_ = false;

  std::string id_;
  std::string record_;
  Seq begin_{};
  Seq end_{};
  const TypeLife::Shape* shape_ = nullptr;  ///< Null until the row's values are read.
  Fields fields_;
};

}  // namespace

VirtualTable history_table(TypeNumber type, Session& session) {
  auto life = std::make_shared<TypeLife>(session, type);
  const std::vector<TableColumn> columns = history_columns(session, *life);
  return {columns, 1e7, [&session, life, columns] {
            return std::make_unique<HistoryScan>(session, *life, columns);
          }};
}

}  // namespace omnigraph::sql
