#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/import/read/options.hpp"
#include "omnigraph/import.hpp"

/// The flags that a type remembers, as its notes `@import_NAME("ARGUMENT")`.
namespace omnigraph::importing {

/// `kept`, with each of `given` in the place of its namesake. An empty argument forgets one.
/// Throws for an argument that its flag cannot take.
[[nodiscard]] Settings overridden(Settings kept, const Settings& given);

[[nodiscard]] Settings settings_in(const std::vector<Note>& notes);
/// Makes `notes` state `settings`, and leaves other notes alone.
void write_settings(std::vector<Note>& notes, const Settings& settings);

[[nodiscard]] const std::vector<std::string>& values_of(const Settings& settings, Setting setting);
[[nodiscard]] std::optional<std::string> value_of(const Settings& settings, Setting setting);
/// Whether it has an argument, and not the empty one that forgets a note.
[[nodiscard]] bool states(const Settings& settings, Setting setting);

/// As in `--skip-last`.
[[nodiscard]] std::string flag_of(Setting setting);

/// What a reader needs of them.
[[nodiscard]] Layout layout_of(const Settings& settings);

/// An argument `COLUMN:TYPE`. A column's name may hold colons, and a type's cannot.
struct TypedColumn {
  std::string column;
  std::string type;  ///< Empty if there is no colon.

  [[nodiscard]] static TypedColumn parse(std::string_view argument);
  /// For --column. Throws unless `type` is one of the schema language.
  [[nodiscard]] ValueType value_type() const;
};

/// The argument of --src or --dst. Both parts are empty if there is none.
[[nodiscard]] inline TypedColumn end_in(const Settings& settings, Setting end) {
  return TypedColumn::parse(value_of(settings, end).value_or(""));
}

}  // namespace omnigraph::importing
