#include "lib/import/kept_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/import/read/csv.hpp"
#include "lib/schema/parser.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::array<std::string_view, 17> note_names{
    "import_delimiter",    "import_skip",   "import_header", "import_records",
    "import_flatten",      "import_omit",   "import_null",   "import_date_order",
    "import_decimal_mark", "import_column", "import_src",    "import_dst",
    "import_skip_last",    "import_quote",  "import_escape", "label",
    "import_guessed"};

std::optional<Setting> setting_of(const Note& note) {
  const auto* found = std::ranges::find(note_names, note.name);
  if (found == note_names.end()) return std::nullopt;
  return static_cast<Setting>(found - note_names.begin());
}

Error bad_argument(Setting setting, std::string_view argument, std::string hint) {
  return {ErrorKind::usage, fmt::format("{} cannot be '{}'", flag_of(setting), argument),
          std::move(hint)};
}

void check_argument(Setting setting, const std::string& argument) {
  const auto require = [&](bool condition, const char* hint) {
    if (!condition) throw bad_argument(setting, argument, hint);
  };
  require(is_utf8(argument), "give UTF-8 text");
  if (setting == Setting::column) std::ignore = TypedColumn::parse(argument).value_type();
  if (setting == Setting::skip || setting == Setting::skip_last)
    require(parse_count(argument).has_value(), "give a count of lines");
  if (setting == Setting::date_order)
    require(argument == "dmy" || argument == "mdy" || argument == "mixed", "give dmy or mdy");
  if (setting == Setting::decimal_mark)
    require(argument == "point" || argument == "comma", "give point or comma");
}

}  // namespace

Settings overridden(Settings kept, const Settings& given) {
  for (const auto& [setting, arguments] : given) {
    kept[setting] = arguments;
    // An empty label is kept, as the wish to have none.
    if (setting != Setting::label) std::erase(kept[setting], "");
    if (kept[setting].empty()) kept.erase(setting);
  }
  for (const auto& [setting, arguments] : kept) {
    for (const std::string& argument : arguments) check_argument(setting, argument);
  }
  std::ignore = dialect_of(layout_of(kept));
  return kept;
}

Settings settings_in(const std::vector<Note>& notes) {
  Settings settings;
  for (const Note& note : notes) {
    if (const auto setting = setting_of(note); setting && note.value)
      settings[*setting].push_back(*note.value);
  }
  return settings;
}

void write_settings(std::vector<Note>& notes, const Settings& settings) {
  if (settings_in(notes) == settings) return;
  std::erase_if(notes, [](const Note& note) { return setting_of(note).has_value(); });
  for (const auto& [setting, arguments] : settings) {
    for (const std::string& argument : arguments)
      notes.push_back({std::string{note_names.at(static_cast<std::size_t>(setting))}, argument});
  }
}

const std::vector<std::string>& values_of(const Settings& settings, Setting setting) {
  static const std::vector<std::string> none;
  const auto found = settings.find(setting);
  return found == settings.end() ? none : found->second;
}

std::optional<std::string> value_of(const Settings& settings, Setting setting) {
  const std::vector<std::string>& values = values_of(settings, setting);
  return values.empty() ? std::nullopt : std::optional{values.back()};
}

bool states(const Settings& settings, Setting setting) {
  return !value_of(settings, setting).value_or("").empty();
}

std::string flag_of(Setting setting) {
  std::string name{note_names.at(static_cast<std::size_t>(setting))};
  std::ranges::replace(name, '_', '-');
  return "--" + name.substr(name.find('-') + 1);
}

Layout layout_of(const Settings& settings) {
  const auto text = [&](Setting setting) { return value_of(settings, setting).value_or(""); };
  Layout layout{.delimiter = text(Setting::delimiter),
                .quote = text(Setting::quote),
                .escape = text(Setting::escape),
                .skip = parse_count(text(Setting::skip)),
                .skip_last = parse_count(text(Setting::skip_last)),
                .header = text(Setting::header),
                .records = text(Setting::records),
                .flatten = values_of(settings, Setting::flatten),
                .nulls = values_of(settings, Setting::null)};
  for (const std::string& argument : values_of(settings, Setting::column))
    layout.declared_columns.push_back(TypedColumn::parse(argument).column);
  return layout;
}

TypedColumn TypedColumn::parse(std::string_view argument) {
  const std::size_t colon = argument.rfind(':');
  if (colon == std::string_view::npos) return {std::string{trimmed(argument)}, ""};
  return {std::string{trimmed(argument.substr(0, colon))},
          std::string{trimmed(argument.substr(colon + 1))}};
}

ValueType TypedColumn::value_type() const {
  try {
    Scanner in{type, "--column"};
    const ValueType parsed = parse_value_type(in);
    if (in.at_end() && !column.empty()) return parsed;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): as for text after the type.
  }
  throw bad_argument(Setting::column, type.empty() ? column : column + ":" + type,
                     "give NAME:TYPE, with a type such as String, I64, F64, Bool, Date or Json");
}

}  // namespace omnigraph::importing
