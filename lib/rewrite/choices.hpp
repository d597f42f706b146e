#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lib/import/read/cell.hpp"
#include "lib/rewrite/known_names.hpp"
#include "omnigraph/import.hpp"
#include "omnigraph/upkeep.hpp"

namespace omnigraph::rewriting {

/// One --column. It reads stored values as `import --column` reads the cells of a CSV column.
struct Conversion {
  NamedColumn column;
  std::string owner;  ///< The last name of its type.
  Property property;
  Settings settings;  ///< Their null words, date order and decimal mark count.
  importing::Shapes shapes = 0;
  importing::Spelling spelling;  ///< Of the values that are stored as text.
  mutable bool has_rounded = false;

  /// All of its texts settle how dates and numbers are spelled, as all of a file's do.
  void survey(std::string_view text);
  void settle();
  /// Appends `value`, which `from` has, as the new type holds it. Throws BadInput.
  void append(std::string& out, std::string_view value, const ValueType& from) const;
};

/// What is asked of one type, in all of its schemas.
struct TypeChoices {
  enum class Key : std::uint8_t { kept, given, none };

  Key key = Key::kept;
  std::vector<NamedColumn> key_columns;  ///< Of a given key, without an edge's ends.
  std::vector<NamedColumn> omitted;
  std::vector<Conversion> conversions;
  std::set<std::string> forgotten;              ///< Ids as they were typed.
  mutable std::set<std::string> forgotten_met;  ///< The new ids of those that the replay has met.
  /// If it has no key, its ids are free to change: an import made them up, and no edge names them.
  bool has_free_ids = false;

  [[nodiscard]] bool alters_schema() const {
    return key != Key::kept || !omitted.empty() || !conversions.empty();
  }
};

/// `kept` with more null words, and with the date order and the decimal mark of `given`.
[[nodiscard]] Settings with_reading_flags(Settings kept, const Settings& given);

/// One --forget.
struct Forgetting {
  std::string typed;  ///< `TYPE:ID`
  std::string id;
  std::set<std::string> type_ids;
};

/// The flags of a request, bound to the types and columns of one history.
struct Choices {
  std::map<std::string, TypeChoices> by_type_id;
  Settings reading;  ///< The flags for reading text, as an import would be given them.
  std::vector<Forgetting> forgettings;

  /// `type` is of any schema of the history.
  [[nodiscard]] const TypeChoices& of(const Type& type) const { return by_type_id.at(type.id); }
  /// Warns of each column in which a value has lost digits.
  void warn_of_rounding() const;
};

/// Throws for an unknown name, and for flags that contradict each other.
[[nodiscard]] Choices choices_of(Reading& tx, const RewriteRequest& request);

}  // namespace omnigraph::rewriting
