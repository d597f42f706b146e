#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/import/kept_flags.hpp"
#include "lib/import/plan/planning_steps.hpp"
#include "lib/import/plan/spellings.hpp"
#include "lib/import/read/column_names.hpp"
#include "lib/schema/widening.hpp"
#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/write/schema_checks.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t most_differences_shown = 20;

bool is_beyond_f64(std::string_view integer) {
  return compare_numbers(integer.substr(integer[0] == '-' ? 1 : 0), "9007199254740992") > 0;
}

class DriftFollower {
 public:
  DriftFollower(PlannedTable& draft, State& stored, const ImportRequest& request)
      : draft_{draft}, stored_{stored}, request_{request} {}

  void run() {
    const std::vector<const Property*> missing = properties_without_column();
    // A JSON key may be missing only because its rows are. It is gone if the rows that are still
    // there have lost it.
    const auto gone =
        table_.has_header() ? missing : had_by_all_shared_rows(draft_, stored_, missing);
    const std::set<const Property*> is_gone{gone.begin(), gone.end()};
    take_renames(request_.drift == Drift::follow ? missing : gone);
    for (const PlannedColumn& column : draft_.columns) {
      if (!column.is_property()) continue;
      column.stored == nullptr ? add(column) : fit(column);
      if (!column.missing_in.empty()) {
        differ(column.stored == nullptr ? Drift::add : Drift::follow, Notice::warn,
               fmt::format("the column '{}' is missing from {}, whose rows get null there",
                           column.name, column.missing_in));
      }
    }
    // Those that were renamed have a column now.
    for (const Property* property : properties_without_column())
      lose(*property, is_gone.contains(property));
    if (!refused_.empty()) throw refusal();
    if (!table_.is_alterable()) return;
    if (settings_in(old_.notes) != draft_.notes) write_settings(type().notes, draft_.notes);
    if (!type_) return;
    std::erase_if(type_->properties, [](const Property& one) { return one.name.empty(); });
    draft_.declaration = std::move(type_);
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
    return type().properties[static_cast<std::size_t>(&stored - old_.properties.data())];
  }

  /// Records a difference, which takes at least `needed`. Returns whether it is taken.
  bool differ(Drift needed, Notice notice, const std::string& text, const std::string& hint = {},
              const PlannedColumn* column = nullptr, Shapes samples = 0) {
    const bool taken = needed <= request_.drift.value_or(Drift::add);
    if (taken && notice == Notice::quiet) return true;
    std::string examples;
    if (column != nullptr && sampled_++ < most_differences_shown)
      examples = fmt::format(" ({})", joined(sample_cells(draft_, *column, samples), "; "));
    if (taken) {
      draft_.remark(text, examples);
    } else {
      refuse(text + examples, hint);
      needed_ = std::max(needed_, needed);
    }
    return taken;
  }

  /// The same for one that alters the type, which only an @evolving one allows.
  bool alter(Drift needed, Notice notice, const std::string& text, const std::string& hint = {}) {
    if (table_.is_alterable()) return differ(needed, notice, text, hint);
    refuse(text, hint);
    needs_evolving_ = true;
    return false;
  }

  void refuse(const std::string& text, const std::string& hint) {
    refused_.push_back(text);
    if (!hint.empty() && hints_.size() < most_differences_shown) hints_.push_back("or " + hint);
  }

  [[nodiscard]] Error refusal() const {
    const std::string hint = needs_evolving_
                                 ? old_.name +
                                       " is declared by hand, so change it with 'schema apply', "
                                       "or mark it @evolving there"
                                 : fmt::format("--drift {} takes the file as it is",
                                               needed_ == Drift::add ? "add" : "follow");
    // Advice goes first, since following would make text of a column that is only spelled
    // otherwise.
    Error error{ErrorKind::check_failed,
                fmt::format("{} does not fit {}: {}", table_.files(), old_.name, refused_[0]),
                fmt::format("nothing was written; {}", advice_.empty() ? hint : advice_)};
    error.other_hints = hints_;
    if (!advice_.empty()) error.other_hints.insert(error.other_hints.begin(), "or " + hint);
    for (std::size_t at = 1; at < std::min(refused_.size(), most_differences_shown); ++at)
      error.more.push_back(refused_[at]);
    if (refused_.size() > most_differences_shown)
      error.more.push_back(fmt::format("and {} more", refused_.size() - most_differences_shown));
    return error;
  }

  [[nodiscard]] std::vector<const Property*> properties_without_column() const {
    std::set<const Property*> present;
    for (const PlannedColumn& column : draft_.columns) present.insert(column.stored);
    std::vector<const Property*> missing = old_.declared_order();
    std::erase_if(missing,
                  [&](const Property* one) { return table_.is_void() || present.contains(one); });
    return missing;
  }

  [[nodiscard]] bool is_omitted(const Property& property) const {
    return std::ranges::any_of(values_of(draft_.notes, Setting::omit), [&](const auto& name) {
      return folded_name(name) == folded_name(property.name);
    });
  }

  void take_renames(const std::vector<const Property*>& gone) {
    for (PlannedColumn& column : draft_.columns) {
      if (column.stored != nullptr && column.stored->name != column.property)
        rename(*column.stored, column, Drift::add, Notice::quiet);
    }
    for (const auto& [property, place] : find_renames(draft_, stored_, gone)) {
      draft_.columns[place].stored = property;
      rename(*property, draft_.columns[place], Drift::follow, Notice::warn);
    }
  }

  void rename(const Property& stored, PlannedColumn& column, Drift needed, Notice notice) {
    const std::string text =
        fmt::format("the column '{}' is renamed to '{}'", stored.name, column.property);
    const std::string flag = "say so with --rename " + shell_word(stored.name + "=" + column.name);
    if (!alter(needed, notice, text, needed == Drift::follow ? flag : "")) return;
    own(stored).name = column.property;
    own(stored).notes.push_back({"rename_from", stored.name});
    for (Constraint& constraint : type().constraints)
      std::ranges::replace(constraint.names, stored.name, column.property);
    if (value_of(draft_.notes, Setting::label) == stored.name)
      draft_.notes[Setting::label] = {column.property};
    if (!draft_.notes.contains(Setting::column)) return;
    for (std::string& argument : draft_.notes[Setting::column]) {
      const TypedColumn typed = TypedColumn::parse(argument);
      if (folded_name(typed.column) != folded_name(stored.name)) continue;
      argument = column.property + ":" + typed.type;
      column.declared = typed.value_type();
    }
  }

  void add(const PlannedColumn& column) {
    if (!alter(Drift::add, Notice::quiet, fmt::format("the column '{}' is new", column.name),
               "leave it out with --omit " + shell_word(column.name))) {
      return;
    }
    type().properties.push_back(property_for(draft_, column));
    type().properties.back().offset = SIZE_MAX;
  }

  void lose(const Property& property, bool is_gone) {
    const std::string gone = fmt::format("the column '{}' is gone", property.name);
    const bool omitted = is_omitted(property);
    // Where whole rows are matched, a row without the value is another entity.
    const bool has_ids =
        !old_.key.empty() ||
        std::ranges::count(draft_.columns, PlannedColumn::Role::id, &PlannedColumn::role) > 0;
    if (has_ids && (request_.merge || (omitted && !table_.is_alterable()))) {
      if (!omitted && table_.has_header())
        differ(Drift::add, Notice::warn, gone + ", and its stored values stay");
      draft_.kept.push_back(property.name);
    } else if (property.type.nullable && !omitted && !is_gone) {
      return;
    } else if (table_.is_alterable() && !request_.merge) {
      const std::string text = fmt::format("the column '{}' is {}, so its property is dropped",
                                           property.name, omitted ? "omitted" : "gone");
      const std::string flag =
          "name its successor with --rename " + shell_word(property.name + "=NEW");
      if (differ(omitted ? Drift::add : Drift::follow, Notice::warn, text, omitted ? "" : flag))
        drop(property);
    } else if (!property.type.nullable) {
      alter(Drift::follow, Notice::warn, gone + ", and its property needs a value");
    } else {
      differ(has_value(stored_, old_, property) ? Drift::follow : Drift::add, Notice::warn,
             gone + ", so its property is null",
             has_ids ? "keep its values with --omit " + shell_word(property.name) : "");
    }
  }

  // `own` finds properties by their places, so a dropped one only loses its name until the end.
  void drop(const Property& property) {
    own(property).name.clear();
    if (value_of(draft_.notes, Setting::label) == property.name) draft_.notes.erase(Setting::label);
    std::erase_if(type().constraints, [&](const Constraint& constraint) {
      return std::ranges::count(constraint.names, property.name) > 0;
    });
  }

  void fit(const PlannedColumn& column) {
    const Property& stored = *column.stored;
    if (stored.type.is_integer() && (column.shapes & shape::shortened) != 0) {
      draft_.rows_stand_alone = false;
      differ(Drift::follow, Notice::warn,
             fmt::format(
                 "the column '{}' has long numbers that seem to have lost digits in a spreadsheet",
                 column.name),
             "save the file again, with that column formatted as text", &column, shape::shortened);
    }
    if (column.declared ? request_.settings.contains(Setting::column) : column.untyped) {
      retype(column);
    } else if (table_.is_alterable() && !column.declared) {
      widen(column);
    }
  }

  void retype(const PlannedColumn& column) {
    const Property& stored = *column.stored;
    ValueType wanted = property_for(draft_, column).type;
    wanted.nullable = stored.type.nullable;
    if (wanted == stored.type) return;
    if (widening(stored.type, wanted) == Widening::none && has_value(stored_, old_, stored)) {
      throw Error{
          ErrorKind::bad_request,
          fmt::format("{}.{} has values as {}, which an import cannot make {}", old_.name,
                      stored.name, stored.type.text(), wanted.text()),
          "nothing was written; convert them with: omnigraph rewrite --out new.omni --column " +
              shell_word(fmt::format("{}.{}:{}", old_.name, stored.name, name_of(wanted.scalar)))};
    }
    if (alter(column.untyped ? Drift::fail : Drift::add, Notice::quiet,
              fmt::format("the column '{}' is declared as {}, and stored as {}", column.name,
                          wanted.text(), stored.type.text()))) {
      own(stored).type = wanted;
    }
  }

  void widen(const PlannedColumn& column) {
    const Property& stored = *column.stored;
    const Shapes readable = shapes_read_by(stored.type, column.is_key);
    // What a key cannot hold is a bad row.
    const Shapes shapes = column.shapes & ~(column.is_key ? Shapes{shape::structure} : 0);
    if (readable == 0 || (shapes & ~readable) == 0) return;

    Scalar wider = (shapes & shape::structure) != 0 ? Scalar::json : Scalar::string;
    if (stored.type.scalar == Scalar::i64 && !column.is_key &&
        (shapes & ~shapes_read_by({Scalar::f64}, false)) == 0 &&
        !has_value(stored_, old_, stored, is_beyond_f64)) {
      wider = Scalar::f64;
    }
    const bool mild = wider == Scalar::f64;
    const bool only_lossy =
        (shapes & shape::lossy) != 0 && holds_only(shapes, shape::number | shape::lossy);
    const std::string declaring =
        "--column " + shell_word(fmt::format("{}:{}", column.name,
                                             only_lossy ? "F64" : name_of(stored.type.scalar)));
    const std::string text = fmt::format("the column '{}' is {}, and needs {}{}", column.name,
                                         name_of(stored.type.scalar), name_of(wider),
                                         only_lossy ? " to keep its digits as written" : "");
    std::string hint = "make such rows bad ones with " + declaring;
    if (wider == Scalar::string) hint = "read a word as null with --null WORD, or " + hint;
    if (only_lossy) hint = "read them as numbers with " + declaring;
    if (differ(mild ? Drift::add : Drift::follow, mild ? Notice::quiet : Notice::warn, text, hint,
               &column, only_lossy ? shape::padded | shape::inexact : ~readable)) {
      own(stored).type.scalar = wider;
    } else if (advice_.empty()) {
      advice_ = spelling_advice(shapes, stored.type);
    }
  }

  PlannedTable& draft_;
  const SurveyedTable& table_ = draft_.table;
  State& stored_;
  const Type& old_ = *table_.stored;
  const ImportRequest& request_;
  std::optional<Type> type_;

  std::vector<std::string> refused_;
  std::vector<std::string> hints_;
  std::string_view advice_;
  std::size_t sampled_ = 0;
  Drift needed_ = Drift::add;
  bool needs_evolving_ = false;
};

}  // namespace

void follow_drift(PlannedTable& draft, State& stored, const ImportRequest& request) {
  DriftFollower{draft, stored, request}.run();
}

}  // namespace omnigraph::importing
