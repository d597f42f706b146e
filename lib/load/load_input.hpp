#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "lib/io/sorter.hpp"
#include "lib/load/row_hashes.hpp"
#include "lib/state/state.hpp"
#include "lib/value/line_parser.hpp"
#include "store/base/bytes.hpp"

/// The first half of `load` and `import`: entities from any format, sorted as a commit needs them.
namespace omnigraph {

/// An input's entity and its number, packed so that they sort by number. Numbers are above 0 and
/// follow the order of the input; its reader knows what line each means.
struct SortedRow {
  static constexpr std::size_t number_bytes = 6;
  enum class Form : char {
    row,
    hashed_row,
    rejected,   ///< A bad row, which leaves its entity as it is.
    unclaimed,  ///< No row: a stored entity whose row of last time is not there any more.
  };

  std::uint64_t number = 0;
  Form form = Form::row;
  RowHash hash;  ///< Of a `hashed_row`.
  Image image;

  [[nodiscard]] bool is_row() const { return form <= Form::hashed_row; }
  void pack(std::string& out) const {
    out.clear();
    append_fixed(out, number, number_bytes);
    out += static_cast<char>(form);
    if (form == Form::hashed_row) hash.append_to(out);
    out += image;
  }
  [[nodiscard]] static SortedRow unpack(std::string_view bytes) {
    ByteReader reader{bytes};
    SortedRow line{reader.fixed(number_bytes), static_cast<Form>(reader.take(1)[0])};
    if (line.form == Form::hashed_row) line.hash = RowHash::read(reader);
    line.image = reader.rest();
    return line;
  }
};

/// How often something was seen in an input, and where first.
struct RowCount {
  std::uint64_t count = 0;
  std::uint64_t first = UINT64_MAX;

  void add(const RowCount& other) {
    count += other.count;
    first = std::min(first, other.first);
  }
};

/// The entities of an input. Both sorters hold SortedRow values.
class LoadInput {
 public:
  LoadInput() = default;
  /// `share` is how many inputs divide the memory of a load.
  explicit LoadInput(const Catalog& catalog, std::size_t share = 1);

  /// `hash` is that of the row's text. Throws if `export` could not write the entity as one line.
  void add(const EntityLine& entity, std::uint64_t number, RowHash hash);
  /// Spares the entity that a bad row names.
  void add_rejected(const Type& type, std::string_view id, std::uint64_t number);
  /// Takes note of the rows that `hashes` has set aside, and of the entities that they leave over.
  void add_set_aside(RowHashes& hashes);
  void absorb(LoadInput&& other);

  [[nodiscard]] std::uint64_t lines_of(const Type& type) const {
    return lines_[static_cast<std::size_t>(type.number)];
  }
  /// How many of those were set aside.
  [[nodiscard]] std::uint64_t set_aside_of(const Type& type) const {
    const auto found = set_aside_.find(type.number);
    return found == set_aside_.end() ? 0 : found->second;
  }
  [[nodiscard]] bool has_rows_set_aside() const { return !set_aside_.empty(); }

  Sorter named{0};      ///< By entity key.
  Sorter anonymous{0};  ///< Those without an id, by `match_key`.
  /// The rows with rounded values. The catalog that has these types outlives the input.
  std::map<std::pair<const Type*, const Property*>, RowCount> rounded;

 private:
  std::vector<std::uint64_t> lines_;  ///< By type number.
  std::map<TypeNumber, std::uint64_t> set_aside_;
  std::string key_;
  std::string value_;
};

/// Reads and sorts an input. `read` takes pieces of it until none is left. For an input that
/// `is_long`, several threads call it at once, each with a part of its own to fill.
[[nodiscard]] LoadInput sort_entities(const Catalog& catalog, bool is_long,
                                      const std::function<void(LoadInput&)>& read);

/// Sets `key` to what a line without an id must share with a stored entity to be that entity.
void match_key(std::string& key, const Type& type, Image image);

/// Moves the anonymous lines among the named. With `match`, each takes the lowest id of a stored
/// entity that it equals and that no other line has taken or named. The rest get fresh ids.
void assign_ids(LoadInput& input, State& stored, bool match);

}  // namespace omnigraph
