#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lib/cursor/commit_reader.hpp"
#include "lib/sql/search.hpp"
#include "lib/sql/tables.hpp"
#include "lib/text/json_text.hpp"

namespace omnigraph::sql {
namespace {

// Both tables begin with these.
std::vector<TableColumn> commit_columns(std::initializer_list<TableColumn> more) {
  std::vector<TableColumn> columns{{"commit_id", "TEXT", ColumnRole::commit},
                                   {"position", "INTEGER", ColumnRole::position},
                                   {"at", "TEXT", ColumnRole::time},
                                   {"actor", "TEXT"}};
  columns.insert(columns.end(), more);
  return columns;
}

Value text_or_null(const std::optional<std::string>& text) {
  return text ? Value{std::string_view{*text}} : Value{};
}

Value commit_value(Session& session, const store::CommitRow& commit, std::size_t column) {
  switch (column) {
    case 0:
      return std::string_view{commit.id};
    case 1:
      return commit.version;
    case 2:
      return std::string_view{session.label_of(commit.seq).time};
    default:
      return text_or_null(commit.actor);
  }
}

class CommitsScan final : public TableScan {
 public:
  explicit CommitsScan(Session& session) : session_{session} {}

  void start(const Search& search) override {
    walk_ = std::make_unique<CommitWalk>(session_, positions_for(session_, search),
                                         search.newest_first);
  }
  bool next() override { return (commit_ = walk_->next()) != nullptr; }

  Value value(std::size_t column) override {
    switch (column) {
      case 4:
        return text_or_null(commit_->message);
      case 5:
        return static_cast<std::int64_t>(commit_->counts.inserts);
      case 6:
        return static_cast<std::int64_t>(commit_->counts.updates);
      case 7:
        return static_cast<std::int64_t>(commit_->counts.deletes);
      default:
        return commit_value(session_, *commit_, column);
    }
  }

  std::string row_key() override { return commit_->id; }

 private:
  Session& session_;
  std::unique_ptr<CommitWalk> walk_;
  const store::CommitRow* commit_ = nullptr;
};

/// A row for each insert and delete, and for each property that an update changed. The changes come
/// from the commits in turn or, for one id, from the version index.
class ChangesScan final : public TableScan {
 public:
  explicit ChangesScan(Session& session) : session_{session}, log_{session.tx.log_fetcher()} {}

  void start(const Search& search) override {
    const store::VersionRange range = positions_for(session_, search);
    session_.require_changes(range);
    reader_.reset();
    positions_.clear();
    slots_.clear();
    const SearchTerm* name = search.equal(ColumnRole::type);
    const std::set<TypeNumber> types = types_for(name);
    if (range.empty() || types.empty() || find_versions(types, search, range)) return;
    walk_ = std::make_unique<CommitWalk>(session_, range, search.newest_first);
    Filter filter;
    if (name != nullptr) filter.types = {name->text};
    reader_ = std::make_unique<CommitReader>(session_.tx, Selection{filter, *session_.catalog});
  }

  bool next() override {
    if (!slots_.empty()) slots_.pop_back();
    while (slots_.empty()) {
      session_.tick();
      if (!(reader_ ? read_from_commits() : read_from_index())) return false;
      before_.split(change_.before);
      after_.split(change_.after);
      life_ = &life_of(change_.type->number);
      shape_ = &life_->shape_at(commit_->catalog);
      if (change_.op != Op::update) return true;
      for (Slot slot = shape_->properties.size(); slot-- > 0;) {
        if (life_->stored(*shape_, before_, slot) != life_->stored(*shape_, after_, slot))
          slots_.push_back(slot);
      }
    }
    return true;
  }

  Value value(std::size_t column) override {
    switch (column) {
      case 4:
        return std::string_view{life_->last().name};
      case 5:
        return change_.id;
      case 6:
        return name_of(change_.op);
      case 7:
        return slots_.empty() ? Value{} : life_->name_at(slots_.back());
      case 8:
        return change_.op == Op::insert ? Value{} : side(before_);
      case 9:
        return change_.op == Op::remove ? Value{} : side(after_);
      default:
        return commit_value(session_, *commit_, column);
    }
  }

  std::string row_key() override {
    return fmt::format("{} {} {} {}", commit_->version, life_->last().id, slots_.size(),
                       change_.id);
  }

 private:
  TypeLife& life_of(TypeNumber type) {
    return lives_.try_emplace(type, session_, type).first->second;
  }

  [[nodiscard]] std::set<TypeNumber> types_for(const SearchTerm* name) const {
    std::set<TypeNumber> types;
    const std::vector<Lineage>& lineages = session_.catalog->lineages();
    for (std::size_t number = 0; number < lineages.size(); ++number) {
      if (lineages[number].kind != Kind::interface &&
          (name == nullptr || lineages[number].names.back() == name->text)) {
        types.insert(static_cast<TypeNumber>(number));
      }
    }
    return types;
  }

  // False unless the search names one id in each type.
  bool find_versions(const std::set<TypeNumber>& types, const Search& search,
                     const store::VersionRange& range) {
    if (search.equal(ColumnRole::id) == nullptr) return false;
    const store::Seq first = session_.commit_with_version(range.first).seq;
    const store::Seq last = session_.commit_with_version(range.last).seq;
    for (const TypeNumber type : types) {
      const auto id = id_for(life_of(type).last(), search);
      if (!id) return false;
      session_.tx.scan_versions_of(session_.view, type, *id, [&](const store::Version& version) {
        const store::Seq seq = store::seq_of(version.position);
        if (seq >= first && seq <= last) positions_.push_back(version.position);
        return seq > first;
      });
    }
    // They are taken from the back.
    std::ranges::sort(positions_);
    if (!search.newest_first) std::ranges::reverse(positions_);
    return true;
  }

  bool read_from_index() {
    if (positions_.empty()) return false;
    const store::LogRecord record = log_.fetch(positions_.back());
    positions_.pop_back();
    fetched_commit_ = session_.tx.commit_at(store::seq_of(record.position));
    commit_ = &fetched_commit_;
    change_ = {&life_of(record.type).last(), record.op, record.id, record.before, record.after};
    return true;
  }

  bool read_from_commits() {
    if (reader_->current() != nullptr) reader_->step();
    while (reader_->current() == nullptr) {
      commit_ = walk_->next();
      if (commit_ == nullptr) return false;
      reader_->open(*commit_);
    }
    change_ = *reader_->current();
    return true;
  }

  // The changed value, or else the whole entity as a JSON object.
  Value side(const Fields& fields) {
    if (!slots_.empty()) return life_->value(*shape_, fields, slots_.back());
    object_ = "{";
    for (Slot slot = 0; slot < shape_->properties.size(); ++slot) {
      const std::string_view json = life_->stored(*shape_, fields, slot);
      if (json.empty()) continue;
      if (object_.size() > 1) object_ += ',';
      append_json_string(object_, life_->name_at(slot));
      object_.append(":").append(json);
    }
    return std::string_view{object_ += '}'};
  }

  Session& session_;
  store::LogFetcher log_;
  std::map<TypeNumber, TypeLife> lives_;

  std::unique_ptr<CommitWalk> walk_;
  std::unique_ptr<CommitReader> reader_;  ///< Null if the pass is over `positions_`.
  std::vector<store::Position> positions_;
  store::CommitRow fetched_commit_;

  const store::CommitRow* commit_ = nullptr;
  Change change_;
  TypeLife* life_ = nullptr;
  const TypeLife::Shape* shape_ = nullptr;
  Fields before_;
  Fields after_;
  std::vector<Slot> slots_;  ///< What an update changed and has not shown yet, the row's own last.
  std::string object_;
};

}  // namespace

VirtualTable commits_table(Session& session) {
  return {commit_columns({{"message", "TEXT"},
                          {"inserts", "INTEGER"},
                          {"updates", "INTEGER"},
                          {"deletes", "INTEGER"}}),
          1e4, [&session] { return std::make_unique<CommitsScan>(session); }};
}

VirtualTable changes_table(Session& session) {
  return {commit_columns({{"type", "TEXT", ColumnRole::type},
                          {"id", "TEXT", ColumnRole::id},
                          {"op", "TEXT"},
                          {"property", "TEXT"},
                          {"before", ""},
                          {"after", ""}}),
          1e7, [&session] { return std::make_unique<ChangesScan>(session); }};
}

}  // namespace omnigraph::sql
