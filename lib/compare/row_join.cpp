#include "lib/compare/row_join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "lib/import/row_reader.hpp"
#include "lib/value/entity_key.hpp"
#include "omnigraph/error.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph::comparing {
namespace {

using importing::Row;

constexpr std::size_t offset_digits = 12;
// Larger groups of rows with one key are compared part by part.
constexpr std::size_t most_bytes_in_group = std::size_t{16} << 20;

// A row with no key is known by its values, apart from those that only the newer file can have.
std::string id_of_values(Fields fields, const std::vector<Slot>& added) {
  for (const Slot slot : added) fields.set(slot, {});
  const std::string image = fields.packed();
  return fmt::format("{:016x}{:08x}", hash64(image, 1), hash64(image, 2) >> 32);
}

Error unreadable_row(const importing::Part& part, const Row& row, const std::string& detail) {
  return part.source->text().fault(
      row.offset, detail,
      row.fault == "too few cells"
          ? "--pad fills short rows with null"
          : "this row is not the same in both files, so correct it, or the flag that reads it");
}

/// The rows of one side, a key at a time.
class RowGroups {
 public:
  explicit RowGroups(Sorter& rows) : reader_{rows.read()}, has_more_{reader_.next()} {}

  [[nodiscard]] bool has_more() const { return has_more_; }
  [[nodiscard]] std::string_view key() const { return reader_.key(); }

  /// Sets `images` to those of the next rows that have `key`, and returns how many rows it passed.
  /// Unless duplicates are rejected, it keeps one of them.
  std::uint64_t take(std::string_view key, OnDuplicate on_duplicate,
                     std::vector<std::string>& images) {
    images.clear();
    std::uint64_t count = 0;
    for (std::size_t bytes = 0; has_more_ && reader_.key() == key && bytes < most_bytes_in_group;
         has_more_ = reader_.next()) {
      const std::string_view image = reader_.value().substr(offset_digits);
      if (++count == 1 || on_duplicate == OnDuplicate::reject) {
        bytes += images.emplace_back(image).size() + sizeof(std::string);
      } else if (on_duplicate == OnDuplicate::last) {
        images[0] = image;
      }
    }
    return count;
  }

 private:
  Sorter::Reader reader_;
  bool has_more_;
};

void drop_equal_images(std::vector<std::string>& before, std::vector<std::string>& after) {
  if (before.size() <= 1 && after.size() <= 1) return;
  std::map<std::string, std::ptrdiff_t> surplus;
  for (const std::string& image : before) ++surplus[image];
  for (const std::string& image : after) --surplus[image];
  const auto keep = [&](std::vector<std::string>& images, std::ptrdiff_t sign) {
    std::vector<std::string> kept;
    for (std::string& image : images) {
      std::ptrdiff_t& left = surplus[image];
      if (left * sign <= 0) continue;
      left -= sign;
      kept.push_back(std::move(image));
    }
    images = std::move(kept);
  };
  keep(before, 1);
  keep(after, -1);
}

}  // namespace

void RowJoin::add(const TablePair& pair, const importing::PlannedTable& plan,
                  const Catalog& catalog, const Type& type) {
  activity::begin("sorting rows");
  std::vector<Slot> added;
  for (std::size_t column = 0; column < plan.columns.size(); ++column) {
    if (plan.columns[column].is_property() && !pair.older_name(column))
      added.push_back(type.slot_of(plan.columns[column].property));
  }
  struct Sorted {
    std::optional<importing::RowReader> reader;
    std::optional<Sorter> rows;
    std::string key;
    std::string value;
    const Property* rounded = nullptr;
  };
  for (std::size_t side = 0; side < 2; ++side) {
    const std::size_t number = std::min(side, plan.table.parts.size() - 1);
    importing::Part part = plan.table.parts[number];
    part.pieces = pair.differing.at(side);
    const auto sort = [&](auto& cursor, const importing::Piece&, Sorted& own) {
      importing::RowReader& reader =
          own.reader ? *own.reader : own.reader.emplace(plan, number, catalog, type);
      Sorter& rows = own.rows ? *own.rows : own.rows.emplace(memory_ / 2 / threads_for(true));
      while (const Row* row = cursor.next()) {
        if (row->repeats_header) continue;
        const std::optional<importing::BadRow> bad = reader.read(*row);
        if (bad && bad->reason != importing::empty_key)
          throw unreadable_row(part, *row, bad->detail);
        if (bad || reader.id.empty()) reader.id = id_of_values(reader.fields(), added);
        if (!reader.rounded.empty()) own.rounded = reader.rounded[0];
        own.key.clear();
        append_entity_key(own.key, type, reader.id);
        own.value.clear();
        fmt::format_to(std::back_inserter(own.value), "{:0{}x}", row->offset, offset_digits);
        reader.fields().pack(own.value);
        rows.add(own.key, own.value);
      }
    };
    const Property* rounded = nullptr;
    for (Sorted& some : importing::over_pieces<Sorted>(part, sort)) {
      if (some.rows) sides_.at(side).absorb(std::move(*some.rows));
      if (some.rounded != nullptr) rounded = some.rounded;
    }
    part.source->text().bytes.require_unchanged();
    if (rounded != nullptr) {
      warn(fmt::format("{}: values of '{}' are rounded to what {} can hold", part.source->name(),
                       rounded->name, rounded->type.text()));
    }
  }
}

std::map<TypeNumber, std::uint64_t> RowJoin::join(const Catalog& catalog,
                                                  const std::function<void(const Change&)>& visit) {
  activity::begin("comparing rows");
  std::map<TypeNumber, std::uint64_t> repeats;
  RowGroups older{sides_[0]};
  RowGroups newer{sides_[1]};
  std::string key;
  std::vector<std::string> before;
  std::vector<std::string> after;
  for (std::uint64_t twins = 0; older.has_more() || newer.has_more();) {
    const bool is_older = older.has_more() && (!newer.has_more() || older.key() < newer.key());
    const std::string_view next = is_older ? older.key() : newer.key();
    if (next != key) twins = 0;
    key = next;
    const Type& type = catalog.at(type_in_key(key));
    const OnDuplicate rule = type.key.empty() ? OnDuplicate::reject : on_duplicate_;
    const std::uint64_t rows =
        std::max(older.take(key, rule, before), newer.take(key, rule, after));
    if (rows > 1 && !type.key.empty()) repeats[type.number] += rows - 1;
    drop_equal_images(before, after);
    for (std::size_t at = 0; at < std::max(before.size(), after.size()); ++at) {
      const MaybeImage old = at < before.size() ? MaybeImage{before[at]} : std::nullopt;
      const MaybeImage now = at < after.size() ? MaybeImage{after[at]} : std::nullopt;
      if (old == now) continue;
      std::string id{id_in_key(key)};
      if (++twins > 1 && type.key.empty()) id += fmt::format("-{}", twins);
      visit({&type, op_between(old, now), id, old.value_or(""), now.value_or("")});
    }
  }
  return repeats;
}

}  // namespace omnigraph::comparing
