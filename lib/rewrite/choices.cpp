#include "lib/rewrite/choices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/kept_flags.hpp"
#include "lib/import/plan/spellings.hpp"
#include "lib/import/row_reader.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::rewriting {
namespace {

using Key = TypeChoices::Key;
using Columns = std::vector<std::pair<const KnownType*, NamedColumn>>;

bool has_column(const std::vector<NamedColumn>& columns, const std::string& name) {
  return std::ranges::count(columns, name, &NamedColumn::name) > 0;
}

bool converts(const TypeChoices& choices, const std::string& name) {
  return std::ranges::any_of(choices.conversions,
                             [&](const Conversion& one) { return one.column.name == name; });
}

bool is_null_word(const Settings& settings, std::string_view text) {
  return std::ranges::any_of(
      importing::values_of(settings, Setting::null),
      [&](const std::string& word) { return text == word || trimmed(text) == word; });
}

Settings reading_flags(const RewriteRequest& request) {
  Settings given;
  if (!request.null_words.empty()) given[Setting::null] = request.null_words;
  if (request.date_order) given[Setting::date_order] = {*request.date_order};
  if (request.decimal_mark) given[Setting::decimal_mark] = {*request.decimal_mark};
  if (!given.empty() && request.columns.empty()) {
    throw Error{ErrorKind::usage, "--null, --date-order and --decimal-mark say how --column reads",
                "add --column TYPE.COLUMN:TYPE for each column that they are meant for"};
  }
  return importing::overridden({}, given);
}

Columns columns_named(const KnownTypes& known, std::string_view flag, std::string_view argument) {
  const std::size_t dot = argument.find('.');
  if (dot == std::string_view::npos) {
    const auto has_it = std::ranges::find_if(known, [&](const auto& entry) {
      return !entry.second.column_named(argument).name.empty();
    });
    throw Error{
        ErrorKind::usage,
        fmt::format("{} takes TYPE.COLUMN, and '{}' names no type", flag, argument),
        has_it == known.end()
            ? "'omnigraph schema show' lists the types and their columns"
            : "write " + shell_word(fmt::format("{}.{}", has_it->second.last.name, argument))};
  }
  const std::string_view name = argument.substr(dot + 1);
  const std::vector<const KnownType*> types = types_named(known, argument.substr(0, dot));
  Columns found;
  for (const KnownType* type : types) {
    NamedColumn column = type->column_named(name);
    const bool is_end =
        flag == "--key" && type->last.kind == Kind::edge && (name == "src" || name == "dst");
    if (!column.name.empty() || is_end) found.emplace_back(type, std::move(column));
  }
  if (!found.empty()) return found;
  throw Error{ErrorKind::bad_request, types[0]->last.unknown_property(name),
              "'omnigraph schema show' lists the properties"};
}

void choose_keys(Choices& all, const KnownTypes& known, const RewriteRequest& request) {
  for (const std::string& argument : request.keys) {
    for (auto& [type, column] : columns_named(known, "--key", argument)) {
      TypeChoices& choices = all.by_type_id[type->last.id];
      choices.key = Key::given;
      if (!column.name.empty() && !has_column(choices.key_columns, column.name))
        choices.key_columns.push_back(std::move(column));
    }
  }
  for (const std::string& name : request.no_keys) {
    for (const KnownType* type : types_named(known, name)) {
      TypeChoices& choices = all.by_type_id[type->last.id];
      if (choices.key == Key::given) {
        throw Error{ErrorKind::usage, fmt::format("{} is given both --key and --no-key", name),
                    "leave one of them out"};
      }
      choices.key = Key::none;
      choices.has_free_ids = !type->has_edges;
    }
  }
}

void choose_conversion(Choices& all, const KnownTypes& known, const std::string& argument) {
  const auto typed = importing::TypedColumn::parse(argument);
  const ValueType value_type = typed.value_type();
  for (auto& [type, column] : columns_named(known, "--column", typed.column)) {
    const Type& owner = type->last;
    TypeChoices& choices = all.by_type_id[owner.id];
    if (converts(choices, column.name)) {
      throw Error{ErrorKind::usage,
                  fmt::format("--column names {}.{} twice", owner.name, column.name),
                  "give it one type"};
    }
    choices.conversions.push_back(
        {column,
         owner.name,
         {column.name, value_type},
         with_reading_flags(importing::settings_in(owner.notes), all.reading)});
  }
}

void choose_forgotten(Choices& all, const KnownTypes& known, const std::string& argument) {
  const std::size_t colon = argument.find(':');
  if (colon == std::string::npos || colon + 1 == argument.size()) {
    throw Error{ErrorKind::usage, fmt::format("--forget takes TYPE:ID, not '{}'", argument),
                "as in --forget People:4711"};
  }
  Forgetting& forgetting =
      all.forgettings.emplace_back(Forgetting{argument, argument.substr(colon + 1), {}});
  for (const KnownType* type : types_named(known, argument.substr(0, colon))) {
    TypeChoices& choices = all.by_type_id[type->last.id];
    if (choices.key == Key::none || (choices.key == Key::kept && type->last.key.empty())) {
      throw Error{
          ErrorKind::bad_request,
          fmt::format("{} has no key, so nothing tells which of its rows are one entity",
                      type->last.name),
          fmt::format("add --key {}.COLUMN, and name the entity by that key", type->last.name)};
    }
    choices.forgotten.insert(forgetting.id);
    forgetting.type_ids.insert(type->last.id);
  }
}

void require_consistent(const TypeChoices& choices, const Type& last) {
  for (const NamedColumn& column : choices.omitted) {
    const Property* property = last.find_property(column.name);
    if (choices.key == Key::kept && property != nullptr &&
        std::ranges::count(last.key, property->slot) > 0) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("cannot omit {}.{}, which is in the key", last.name, column.name),
                  fmt::format("add --key {0}.COLUMN or --no-key {0}", last.name)};
    }
    if (has_column(choices.key_columns, column.name) || converts(choices, column.name)) {
      throw Error{ErrorKind::usage,
                  fmt::format("{}.{} is omitted, and also named by --key or --column", last.name,
                              column.name),
                  "leave one of the flags out"};
    }
  }
}

void survey_texts(Choices& all, Reading& tx) {
  if (std::ranges::all_of(all.by_type_id,
                          [](const auto& entry) { return entry.second.conversions.empty(); }))
    return;
  activity::begin("reading values");
  activity::Ticker ticker;
  store::LogScan log{tx.db()};
  Fields fields;
  std::string scratch;
  tx.scan_all_commits([&](const store::CommitRow& commit) {
    const auto catalog = tx.catalog(commit.catalog);
    for (const store::Run& run : commit.runs) {
      const Type& type = catalog->at(run.type);
      for (Conversion& conversion : all.by_type_id.at(type.id).conversions) {
        const Property* property = conversion.column.in(*catalog, type);
        if (property == nullptr) continue;
        log.seek(commit.start_of(run.type));
        for (store::LogRecord record; log.next(record) && record.type == run.type; ticker.tick()) {
          fields.split(record.after);
          if (const std::string_view value = fields[property->slot]; value.starts_with('"'))
            conversion.survey(bare_value(value, scratch));
        }
      }
    }
  });
}

}  // namespace

void Conversion::survey(std::string_view text) {
  std::string scratch;
  if (!is_null_word(settings, text))
    shapes |= importing::meaning_of({.text = text}, {}, scratch).shapes;
}

void Conversion::settle() {
  spelling = importing::spelling_for({&property.type, ',', shapes}, settings, settings);
}

void Conversion::append(std::string& out, std::string_view value, const ValueType& from) const {
  const ValueType& type = property.type;
  ValueType same = type;
  same.nullable = from.nullable;
  // Text that stays text may still be a null word.
  if (same == from && (type.scalar != Scalar::string || type.list || value == R"("")")) {
    out += value;
    return;
  }
  std::string scratch;
  std::string_view text = bare_value(value, scratch);
  // As a schema change does it, so that 5 and 5.0 stay one value.
  if (from.is_number() && !from.list && text.ends_with(".0")) text.remove_suffix(2);
  if (is_null_word(settings, text)) return;
  constexpr importing::Spelling of_json{.decimal_mark = '.', .reads_commas = false};
  if (importing::append_cell(out, {.text = text}, owner, property,
                             value.starts_with('"') ? spelling : of_json) == Precision::rounded)
    has_rounded = true;
}

Settings with_reading_flags(Settings kept, const Settings& given) {
  for (const auto& [setting, arguments] : given) {
    std::vector<std::string>& all = kept[setting];
    if (setting != Setting::null) all.clear();
    for (const std::string& argument : arguments) {
      if (std::ranges::count(all, argument) == 0) all.push_back(argument);
    }
  }
  return kept;
}

Choices choices_of(Reading& tx, const RewriteRequest& request) {
  const KnownTypes known = known_types(tx);
  Choices all{.reading = reading_flags(request)};
  for (const auto& [id, type] : known)
    all.by_type_id[id].has_free_ids = !type.has_edges && type.last.evolving();
  choose_keys(all, known, request);
  for (const std::string& argument : request.omitted) {
    for (auto& [type, column] : columns_named(known, "--omit", argument))
      all.by_type_id[type->last.id].omitted.push_back(std::move(column));
  }
  for (const std::string& argument : request.columns) choose_conversion(all, known, argument);
  for (const std::string& argument : request.forgotten) choose_forgotten(all, known, argument);
  for (const auto& [id, type] : known) require_consistent(all.of(type.last), type.last);
  survey_texts(all, tx);
  for (auto& [id, choices] : all.by_type_id)
    std::ranges::for_each(choices.conversions, &Conversion::settle);
  return all;
}

void Choices::warn_of_rounding() const {
  for (const auto& [id, choices] : by_type_id) {
    for (const Conversion& conversion : choices.conversions) {
      if (!conversion.has_rounded) continue;
      warn(fmt::format("{}.{}: some values have lost digits as {}", conversion.owner,
                       conversion.column.name, conversion.property.type.text()));
    }
  }
}

}  // namespace omnigraph::rewriting
