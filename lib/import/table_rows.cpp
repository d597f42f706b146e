#include "lib/import/table_rows.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>

#include "lib/import/row_reader.hpp"
#include "lib/state/forgotten_keys.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/entity_key.hpp"
#include "lib/value/ids.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t most_doubtful_keys = 10'000;

// `texts` has room for each slot, and holds the values that had a guard.
Fields without_guards(const Fields& fields, std::vector<std::string>& texts) {
  Fields bare = fields;
  for (Slot slot = 0; slot < texts.size(); ++slot) {
    if (!fields[slot].starts_with("\"'") || !is_guarded(unquote(fields[slot]))) continue;
    bare.set(slot, texts[slot] = std::string{fields[slot]}.erase(1, 1));
  }
  return bare;
}

// `export` puts a ' before text that a spreadsheet would run. Where the stored value is the one
// behind it, the row has that value.
void undo_guards(RowReader& row, const Type& stored_type, State& stored) {
  const Type& type = *row.type;
  std::vector<std::string> texts(type.slot_count);
  Fields fields{row.image};
  Fields bare = without_guards(fields, texts);
  std::string bare_id = row.id.substr(is_guarded(row.id) ? 1 : 0);
  if (!type.key.empty()) derive_id(bare_id, type, bare);
  // An export writes a stored '=1 as ''=1, so a value with one guard never stands for it.
  if (row.id.empty() || (bare_id == row.id && bare.packed() == row.image)) return;
  if (!stored.contains(stored_type, row.id) && stored.contains(stored_type, bare_id))
    row.id = bare_id;
  const Fields old{stored.find(stored_type, row.id).value_or("")};
  for (Slot slot = 0; slot < type.slot_count; ++slot) {
    if (!texts[slot].empty() && old[slot] == bare[slot]) fields.set(slot, bare[slot]);
  }
  row.image = fields.packed();
}

class TableRows {
 public:
  TableRows(const ImportPlan& plan, State* stored, Problems& bad_rows)
      : catalog_{*plan.catalog}, stored_{stored}, bad_rows_{bad_rows} {
    const auto keys = stored == nullptr ? std::nullopt
                                        : std::optional<ForgottenKeys>{std::in_place, stored->tx()};
    for (const PlannedTable& one : plan.tables) {
      const Type& type = plan.type_of(one);
      const bool has_guards = one.table.stored != nullptr &&
                              std::ranges::any_of(one.columns, [](const SurveyedColumn& column) {
                                return (column.shapes & shape::guarded) != 0;
                              });
      destinations_.push_back(
          {one, type, keys ? keys->test_for(catalog_, type) : ForgottenKeys::Test{}, has_guards});
      for (const Slot end : {from_slot, to_slot}) {
        if (!keys || type.kind != Kind::edge) break;
        const Type& node = catalog_.at(end == from_slot ? type.from_type : type.to_type);
        if (keys->test_for(catalog_, node).goes_by_a_former_key()) rekeyed_.insert(node.number);
      }
      // Only one thread may ask the store.
      needs_one_thread_ = needs_one_thread_ || has_guards || !rekeyed_.empty();
      for (const Part& part : one.table.parts) {
        needs_one_thread_ = needs_one_thread_ || part.source->has_huge_rows();
        for (const Piece& piece : part.pieces) {
          tasks_.push_back({&destinations_.back(), &part, &piece});
          bytes_ += piece.end - piece.begin;
        }
      }
    }
    // The nodes of an import must be known before its edges.
    std::ranges::stable_partition(
        tasks_, [](const Task& task) { return task.to->type.kind == Kind::node; });
  }

  Entities read_all() && {
    entities_.input = sort_entities(catalog_, bytes_ > 2 * piece_bytes && !needs_one_thread_,
                                    [&](LoadInput& input) { read_some(input); });
    settle_doubtful_keys();
    return std::move(entities_);
  }

 private:
  struct Destination {
    const PlannedTable& plan;
    const Type& type;
    ForgottenKeys::Test forgotten;
    bool has_guards;
  };
  struct Task {
    const Destination* to;
    const Part* part;
    const Piece* piece;
  };

  void read_some(LoadInput& input) {
    const Part* part = nullptr;
    std::unique_ptr<RowSource::Cursor> cursor;
    std::unique_ptr<RowReader> reader;
    for (std::size_t at = next_++; at < tasks_.size(); at = next_++) {
      const Task& task = tasks_[at];
      if (std::exchange(part, task.part) != task.part) {
        const PlannedTable& plan = task.to->plan;
        cursor = std::make_unique<RowSource::Cursor>(*part->source);
        reader =
            std::make_unique<RowReader>(plan, plan.table.place_of(*part), catalog_, task.to->type);
      }
      cursor->go_to(*task.piece);
      std::uint64_t count = 0;
      for (const Row* row = cursor->next(); row != nullptr; row = cursor->next(), ++count) {
        if (!row->repeats_header) take(task, *row, *reader, input);
      }
      activity::advance(count);
    }
  }

  // The cells of a garbled row may have shifted. Its key is believed only if a stored entity has
  // it, and no other row does.
  void settle_doubtful_keys() {
    for (const auto& [key, number] : doubtful_) {
      const Type* type = stored_ == nullptr ? nullptr : stored_->catalog().find(type_in_key(key));
      if (type != nullptr && !stored_->contains(*type, id_in_key(key)))
        entities_.garbled.add({1, number});
    }
    for (auto rows = entities_.input.named.read(); !doubtful_.empty() && rows.next();) {
      const auto twin = doubtful_.find(rows.key());
      if (twin != doubtful_.end() && SortedRow::unpack(rows.value()).is_row())
        entities_.garbled.add({1, twin->second});
    }
  }

  void take(const Task& task, const Row& row, RowReader& reader, LoadInput& input) {
    const auto& [plan, type, forgotten, has_guards] = *task.to;
    const std::uint64_t number = task.part->first_number + row.offset;
    const auto bad = reader.read(row);
    const bool is_left_out = is_forgotten(*task.to, reader.fields());
    if (rekeyed_.contains(type.number)) nodes_[node_hash(type.number, reader.id)] |= !is_left_out;
    if (is_left_out || (!row.garbled && may_end_at_forgotten_node(reader, number))) {
      const std::scoped_lock lock{mutex_};
      ++entities_.forgotten[type.number];
      return;
    }
    if (bad) {
      bad_rows_.add({bad->detail, number, bad->reason, &type});
      spare(task, row, reader, input);
      return;
    }
    if (has_guards) undo_guards(reader, *plan.table.stored, *stored_);
    const RowHashes* hashes = plan.table.hashes.get();
    input.add(reader, number, hashes == nullptr ? RowHash{} : hashes->hash_of(row.text));
  }

  [[nodiscard]] static bool is_forgotten(const Destination& target, const Fields& fields) {
    if (target.forgotten.empty()) return false;
    if (target.forgotten.has(fields)) return true;
    if (!target.has_guards) return false;
    std::vector<std::string> texts(target.type.slot_count);
    return target.forgotten.has(without_guards(fields, texts));
  }

  [[nodiscard]] static std::uint64_t node_hash(TypeNumber type, std::string_view id) {
    return hash64(id, static_cast<std::uint64_t>(type));
  }

  [[nodiscard]] bool is_node(TypeNumber type, std::string_view id) const {
    const auto row = nodes_.find(node_hash(type, id));
    const Type* stored = stored_->catalog().find(type);
    return (row != nodes_.end() && row->second) ||
           (stored != nullptr && stored_->contains(*stored, id));
  }

  // After a new key, the store cannot tell the id of a forgotten node from any other that it lacks.
  // As a bad row, such an edge would be written to the rejects.
  [[nodiscard]] bool may_end_at_forgotten_node(const RowReader& edge, std::uint64_t number) {
    if (rekeyed_.empty() || edge.type->kind != Kind::edge) return false;
    for (const Slot end : {from_slot, to_slot}) {
      const TypeNumber type = end == from_slot ? edge.type->from_type : edge.type->to_type;
      if (!rekeyed_.contains(type) || edge.fields()[end].empty()) continue;
      const std::string id = unquote(edge.fields()[end]);
      if (is_node(type, id) || (is_guarded(id) && is_node(type, id.substr(1)))) continue;
      if (!nodes_.contains(node_hash(type, id))) entities_.unknown_ends.add({1, number});
      return true;
    }
    return false;
  }

  // Keeps the entity whose key a bad row shows.
  void spare(const Task& task, const Row& row, RowReader& reader, LoadInput& input) {
    const std::optional<BadRow> unreadable = reader.identify(row);
    const Type& type = task.to->type;
    const std::uint64_t number = task.part->first_number + row.offset;
    const bool shows_a_key = !unreadable && !reader.id.empty();
    if (shows_a_key) input.add_rejected(type, reader.id, number);
    if (shows_a_key && !row.garbled) return;

    const std::scoped_lock lock{mutex_};
    if (!shows_a_key && (!unreadable || (!row.garbled && unreadable->reason != misfit))) {
      entities_.keyless.add({1, number});
    } else if (!shows_a_key || row.text.find_first_of("\r\n") != std::string_view::npos ||
               doubtful_.size() == most_doubtful_keys) {
      // A stray quote joins all the rows up to the next one.
      entities_.garbled.add({1, number});
    } else if (!begins_with_its_key(task, row)) {
      doubtful_.emplace(entity_key(type, reader.id), number);
    }
  }

  // A key in the first cell cannot have shifted. But it may hold the whole row, if the separator is
  // wrong, or only half of the key, if the next cell begins with a space.
  [[nodiscard]] static bool begins_with_its_key(const Task& task, const Row& row) {
    return task.to->type.key.size() == 1 && task.to->plan.columns[task.part->columns[0]].is_key &&
           row.cells.size() > 1 && !row.cells[1].text.starts_with(' ');
  }

  const Catalog& catalog_;
  State* stored_;
  Problems& bad_rows_;
  std::deque<Destination> destinations_;  ///< By table.
  std::vector<Task> tasks_;
  std::uint64_t bytes_ = 0;
  bool needs_one_thread_ = false;
  /// The types at the ends of edges that have got a new key since one of their nodes was forgotten.
  std::set<TypeNumber> rekeyed_;
  /// Their rows, by `node_hash`, and whether each is kept.
  std::unordered_map<std::uint64_t, bool> nodes_;
  std::atomic<std::size_t> next_ = 0;

  std::mutex mutex_;  ///< Guards the rest.
  Entities entities_;
  std::map<std::string, std::uint64_t, std::less<>> doubtful_;  ///< Entity keys, and their rows.
};

}  // namespace

Entities read_entities(const ImportPlan& plan, State* stored, Problems& bad_rows) {
  activity::begin("reading rows");
  return TableRows{plan, stored, bad_rows}.read_all();
}

bool has_duplicates(LoadInput& input, const Type& type) {
  const std::string prefix = entity_key(type, "");
  std::string key;
  for (auto rows = input.named.read(); rows.next();) {
    if (!rows.key().starts_with(prefix) || !SortedRow::unpack(rows.value()).is_row()) continue;
    if (rows.key() == key) return true;
    key = rows.key();
  }
  return false;
}

const Part& TableOrigins::part_of(std::uint64_t number) const {
  for (const SurveyedTable& table : tables_) {
    for (const Part& part : table.parts) {
      if (number - part.first_number < part.source->size()) return part;
    }
  }
  throw Error{ErrorKind::internal, "a row belongs to no file"};
}

std::string TableOrigins::place_of(std::uint64_t number) {
  const Part& part = part_of(number);
  return part.source->text().place(number - part.first_number);
}

RowOrigins::Origin TableOrigins::origin_of(std::uint64_t number) {
  const Part& part = part_of(number);
  const std::uint64_t offset = number - part.first_number;
  if (!cursor_ || number < cursor_at_ || number >= cursor_end_) {
    const auto piece = std::ranges::upper_bound(part.pieces, offset, {}, &Piece::end);
    cursor_.emplace(*part.source).go_to({offset, piece->end});
    cursor_end_ = part.first_number + piece->end;
  }
  cursor_at_ = number + 1;
  std::string_view text = cursor_->skim();
  while (!text.empty() && cursor_->offset() < offset) text = cursor_->skim();
  return {part.source->name(), part.source->text().bytes.line_at(offset), std::string{text}};
}

}  // namespace omnigraph::importing
