#include "lib/import/plan/drift.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/import/plan/inference.hpp"
#include "lib/import/plan/names.hpp"
#include "lib/import/plan/renames.hpp"
#include "lib/import/plan/settings.hpp"
#include "lib/schema/widening.hpp"
#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t most_differences_shown = 20;

bool is_beyond_f64(std::string_view integer) {
  return compare_numbers(integer.substr(integer[0] == '-' ? 1 : 0), "9007199254740992") > 0;
}

class DriftFollower {
 public:
  DriftFollower(Table& table, State& stored, const ImportRequest& request, Remarks& remarks)
      : table_{table},
        stored_{stored},
        old_{*table.stored},
        request_{request},
        allowed_{request.drift.value_or(request.is_history ? Drift::follow : Drift::add)},
        remarks_{remarks} {}

  std::optional<Type> run() {
    const std::vector<const Property*> gone = without_renamed(properties_without_column());
    for (Column& column : table_.columns) {
      if (column.role != Column::Role::property) continue;
      column.stored == nullptr ? add(column) : fit(column);
      if (column.missing_in != nullptr) {
        differ(column.stored == nullptr ? Drift::add : Drift::follow, Notice::warn,
               fmt::format("the column '{}' is missing from {}, whose rows get null there",
                           column.name, column.missing_in->name));
      }
    }
    for (const Property* property : gone) lose(*property);
    if (!refused_.empty()) throw refusal();
    if (!table_.is_alterable()) return std::nullopt;
    if (settings_in(old_.notes) != table_.settings) write_settings(type().notes, table_.settings);
    return std::move(type_);
  }

 private:
  enum class Notice : std::uint8_t { quiet, warn };

  Type& type() {
    if (type_) return *type_;
    Type& copy = type_.emplace(old_);
    for (Property& property : copy.properties)
      std::erase_if(property.notes, [](const Note& note) { return note.name == "rename_from"; });
    return copy;
  }
  Property& own(const Property& stored) {
    return *std::ranges::find(type().properties, stored.offset, &Property::offset);
  }

  /// Records a difference, which takes at least `needed`. Returns whether it is taken.
  bool differ(Drift needed, Notice notice, const std::string& text, const std::string& way_on = {},
              const std::function<std::vector<std::string>()>& samples = {}) {
    const bool taken = needed <= allowed_;
    if (taken && notice == Notice::quiet) return true;
    std::string whole = text;
    if (samples && refused_.size() < most_differences_shown)
      whole += fmt::format(" ({})", joined(samples(), "; "));
    if (taken) {
      remarks_.push_back({text, fmt::format("{}: {}", table_.files(), whole)});
    } else {
      refused_.push_back(whole);
      needed_ = std::max(needed_, needed);
      if (!way_on.empty() && ways_on_.size() < most_differences_shown) ways_on_.push_back(way_on);
    }
    return taken;
  }

  /// The same for one that alters the type, which only an @evolving one allows.
  bool alter(Drift needed, Notice notice, const std::string& text, const std::string& way_on = {},
             const std::function<std::vector<std::string>()>& samples = {}) {
    if (table_.is_alterable()) return differ(needed, notice, text, way_on, samples);
    refused_.push_back(text);
    if (!way_on.empty()) ways_on_.push_back(way_on);
    needs_evolving_ = true;
    return false;
  }

  [[nodiscard]] Error refusal() const {
    const char* level = needed_ == Drift::add ? "add" : "follow";
    Error error{
        ErrorKind::check_failed,
        fmt::format("{} does not fit {}: {}", table_.files(), old_.name, refused_[0]),
        needs_evolving_
            ? fmt::format("nothing was written; {} is declared by hand, so change "
                          "it with 'schema apply', or mark it @evolving there",
                          old_.name)
            : fmt::format("nothing was written; --drift {} takes the file as it is", level)};
    for (std::size_t at = 1; at < std::min(refused_.size(), most_differences_shown); ++at)
      error.more.push_back(refused_[at]);
    if (refused_.size() > most_differences_shown)
      error.more.push_back(fmt::format("and {} more", refused_.size() - most_differences_shown));
    for (const std::string& way : ways_on_) error.other_hints.push_back("or " + way);
    return error;
  }

  [[nodiscard]] std::vector<const Property*> properties_without_column() const {
    std::set<const Property*> present;
    for (const Column& column : table_.columns) present.insert(column.stored);
    std::vector<const Property*> gone;
    if (table_.is_void()) return gone;
    for (const Property* property : old_.declared_order()) {
      if (!present.contains(property)) gone.push_back(property);
    }
    return gone;
  }

  [[nodiscard]] bool is_omitted(const Property& property) const {
    return std::ranges::any_of(values_of(table_.settings, Setting::omit), [&](const auto& name) {
      return folded_name(name) == folded_name(property.name);
    });
  }

  std::vector<const Property*> without_renamed(std::vector<const Property*> gone) {
    for (Column& column : table_.columns) {
      if (column.stored != nullptr && column.stored->name != column.property)
        rename(*column.stored, column, Drift::add, Notice::quiet);
    }
    // Keys of JSON come and go, so there it takes --drift follow to look for a rename.
    if (!table_.is_csv() && allowed_ != Drift::follow) return gone;
    for (const auto& [property, column] : find_renames(table_, stored_, gone)) {
      column->stored = property;
      rename(*property, *column, Drift::follow, Notice::warn);
      std::erase(gone, property);
    }
    return gone;
  }

  void rename(const Property& stored, Column& column, Drift needed, Notice notice) {
    if (!alter(needed, notice,
               fmt::format("the column '{}' is renamed to '{}'", stored.name, column.property),
               needed == Drift::follow
                   ? "say so with --rename " + shell_word(stored.name + "=" + column.name)
                   : "")) {
      return;
    }
    own(stored).name = column.property;
    own(stored).notes.push_back({"rename_from", stored.name});
    for (Constraint& constraint : type().constraints)
      std::ranges::replace(constraint.names, stored.name, column.property);
    if (!table_.settings.contains(Setting::column)) return;
    for (std::string& argument : table_.settings[Setting::column]) {
      const TypedColumn typed = TypedColumn::parse(argument);
      if (folded_name(typed.column) != folded_name(stored.name)) continue;
      argument = column.property + ":" + typed.type;
      column.declared = typed.value_type();
    }
  }

  void add(const Column& column) {
    if (!alter(Drift::add, Notice::quiet, fmt::format("the column '{}' is new", column.name),
               "leave it out with --omit " + shell_word(column.name))) {
      return;
    }
    type().properties.push_back(property_for(table_, column, remarks_));
    type().properties.back().offset = SIZE_MAX;
  }

  void lose(const Property& property) {
    const std::string gone = fmt::format("the column '{}' is gone", property.name);
    const bool omitted = is_omitted(property);
    // Where whole rows are matched, a row without the value is another entity.
    const bool has_ids = !old_.key.empty() ||
                         std::ranges::count(table_.columns, Column::Role::id, &Column::role) > 0;
    if (has_ids && omitted && (request_.merge || !table_.is_alterable())) {
      table_.kept.push_back(property.name);
    } else if (has_ids && request_.merge && table_.is_csv()) {
      differ(Drift::add, Notice::warn, gone + ", and its stored values stay");
      table_.kept.push_back(property.name);
    } else if (table_.is_alterable() && !request_.merge && (omitted || table_.is_csv())) {
      if (differ(omitted ? Drift::add : Drift::follow, Notice::warn,
                 fmt::format("the column '{}' is {}, so its property is dropped", property.name,
                             omitted ? "omitted" : "gone"),
                 omitted
                     ? ""
                     : "name its successor with --rename " + shell_word(property.name + "=NEW"))) {
        drop(property);
      }
    } else if (!property.type.nullable) {
      alter(Drift::follow, Notice::warn, gone + ", and its property needs a value");
    } else if (omitted || table_.is_csv()) {
      differ(has_value(stored_, old_, property) ? Drift::follow : Drift::add, Notice::warn,
             gone + ", so its property is null",
             has_ids ? "keep its values with --omit " + shell_word(property.name) : "");
    } else if (request_.is_history || has_value(stored_, old_, property)) {
      differ(
          Drift::fail, Notice::warn,
          fmt::format("no row has the key '{}' any more, so its property is null", property.name));
    }
  }

  void drop(const Property& property) {
    std::erase_if(type().properties,
                  [&](const Property& one) { return one.offset == property.offset; });
    std::erase_if(type().constraints, [&](const Constraint& constraint) {
      return std::ranges::count(constraint.names, property.name) > 0;
    });
  }

  [[nodiscard]] bool is_declared_now(const Column& column) const {
    return column.declared && request_.settings.contains(Setting::column);
  }

  void fit(const Column& column) {
    const Property& stored = *column.stored;
    if (stored.type.is_integer() && (column.shapes & shape::shortened) != 0) {
      differ(Drift::follow, Notice::warn,
             fmt::format("the column '{}' has long numbers that seem to have lost digits in a "
                         "spreadsheet",
                         column.name),
             "save the file again, with that column formatted as text", [&] {
               return sample_cells(table_, column,
                                   [](Shapes own) { return (own & shape::shortened) != 0; });
             });
    }
    if (is_declared_now(column) || (column.untyped && !column.declared)) {
      ValueType wanted = property_for(table_, column, remarks_).type;
      wanted.nullable = stored.type.nullable;
      if (widening(stored.type, wanted) == Widening::none && has_value(stored_, old_, stored)) {
        throw Error{ErrorKind::bad_request,
                    fmt::format("{}.{} has values as {}, which cannot become {}", old_.name,
                                stored.name, stored.type.text(), wanted.text()),
                    fmt::format("nothing was written; drop it by importing once with --omit {}, "
                                "and then give --omit '' and --column",
                                shell_word(column.name))};
      }
      if (wanted != stored.type &&
          alter(column.untyped ? Drift::fail : Drift::add, Notice::quiet,
                fmt::format("the column '{}' is declared as {}, and stored as {}", column.name,
                            wanted.text(), stored.type.text()))) {
        own(stored).type = wanted;
      }
    } else if (table_.is_alterable() && !column.declared) {
      widen(column);
    }
  }

  void widen(const Column& column) {
    const Property& stored = *column.stored;
    const Shapes readable = shapes_read_by(stored.type, column.is_key);
    // What a key cannot hold is a bad row.
    const Shapes shapes = column.shapes & ~(column.is_key ? shape::structure : 0U);
    if (readable == 0 || (shapes & ~readable) == 0) return;

    Scalar wider = (shapes & shape::structure) != 0 ? Scalar::json : Scalar::string;
    if (stored.type.scalar == Scalar::i64 && !column.is_key &&
        (shapes & ~shapes_read_by({Scalar::f64}, false)) == 0 &&
        !has_value(stored_, old_, stored, is_beyond_f64)) {
      wider = Scalar::f64;
    }
    const bool mild = wider == Scalar::f64;
    const auto samples = [&] {
      return sample_cells(table_, column, [&](Shapes own) { return (own & ~readable) != 0; });
    };
    if (differ(
            mild ? Drift::add : Drift::follow, mild ? Notice::quiet : Notice::warn,
            fmt::format("the column '{}' is {}, and needs {}", column.name,
                        name_of(stored.type.scalar), name_of(wider)),
            fmt::format("{}make such rows bad ones with --column {}",
                        wider == Scalar::string ? "read a word as null with --null WORD, or " : "",
                        shell_word(fmt::format("{}:{}", column.name, name_of(stored.type.scalar)))),
            samples)) {
      own(stored).type.scalar = wider;
    }
  }

  Table& table_;
  State& stored_;
  const Type& old_;
  const ImportRequest& request_;
  Drift allowed_;
  Remarks& remarks_;
  std::optional<Type> type_;

  std::vector<std::string> refused_;
  std::vector<std::string> ways_on_;
  Drift needed_ = Drift::add;
  bool needs_evolving_ = false;
};

}  // namespace

std::optional<Type> follow_drift(Table& table, State& stored, const ImportRequest& request,
                                 Remarks& remarks) {
  return DriftFollower{table, stored, request, remarks}.run();
}

}  // namespace omnigraph::importing
