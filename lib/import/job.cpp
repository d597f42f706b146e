#include "lib/import/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/keys.hpp"
#include "lib/import/plan/left_out.hpp"
#include "lib/import/plan/settings.hpp"
#include "lib/import/review.hpp"
#include "lib/import/row_reader.hpp"
#include "lib/schema/printer.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/strings.hpp"
#include "lib/write/schema_checks.hpp"
#include "lib/write/write.hpp"

namespace omnigraph::importing {
namespace {

BadRows::Policy policy_for(const ImportRequest& request, RejectsFile* rejects) {
  if (rejects == nullptr && !request.lenient) return {};
  return {request.max_rejects.value_or(default_max_rejects), rejects};
}

std::shared_ptr<const Catalog> catalog_to_read_by(Graph* graph, const ImportRequest& request) {
  return graph == nullptr ? std::make_shared<Catalog>()
                          : target_catalog(*graph, request.branch, request.from);
}

std::vector<SurveyedTable> opened(Graph* graph, const ImportRequest& request,
                                  const std::vector<Input>& inputs, const Catalog& catalog) {
  const auto tx = graph == nullptr ? nullptr : std::make_unique<Reading>(*graph);
  return open_tables(inputs, request, catalog, tx.get());
}

// All but the schema that decides which entity the text of a row makes. Empty if the parts differ.
std::string reading_of(const SurveyedTable& table, const Settings& settings,
                       const ImportRequest& request) {
  std::string reading;
  append_sized(reading, table.parts[0].source->facts().reading);
  for (const Part& part : table.parts) {
    if (part.source->facts().reading != table.parts[0].source->facts().reading) return {};
  }
  for (const auto& [setting, arguments] : settings) {
    for (const std::string& argument : arguments)
      append_sized(reading += static_cast<char>(setting), argument);
  }
  for (const auto& [old_name, new_name] : request.renames)
    append_sized(reading, fmt::format("{}={}", old_name, new_name));
  return reading;
}

std::vector<std::string> key_of(const Type& type) {
  std::vector<std::string> names;
  for (const Slot slot : type.key) {
    const Property* property = type.property_at(slot);
    names.push_back(property != nullptr ? property->name : slot == from_slot ? "src" : "dst");
  }
  return names;
}

void add_decisions(std::vector<std::string>& decisions, const SurveyedTable& table) {
  const TableFacts& facts = table.parts[0].source->facts();
  if (!facts.header.empty() && facts.header != "first" && !table.settings.contains(Setting::header))
    decisions.push_back(fmt::format(
        "{} has no header, so its columns are numbered; --header A,B,C names them", table.files()));
  if (facts.records.size() > 1 && !table.settings.contains(Setting::records))
    decisions.push_back(fmt::format("{} has its rows under '{}'", table.files(), facts.records));
}

}  // namespace

void check_request(const ImportRequest& request) {
  const auto require = [](bool condition, const char* fault) {
    if (!condition) throw Error{ErrorKind::usage, fault};
  };
  require(!request.files.empty(), "no file is named");
  require(std::ranges::count(request.files, "-", &ImportFile::path) < 2, "stdin is named twice");
  require(!request.no_key || request.key.empty() || request.files.size() > 1,
          "--key and --no-key exclude each other");
  require(!request.max_rejects || request.rejects || request.versions != Versions::none,
          "--max-rejects needs --rejects FILE");
  std::ignore = overridden({}, request.settings);
  check_options(request.input);
}

Job::Job(Graph* graph, const ImportRequest& request, const std::vector<Input>& inputs,
         RejectsFile* rejects, HashShelf* shelf)
    : request_{request},
      inputs_{inputs},
      shelf_{request.merge ? nullptr : shelf},
      old_catalog_{catalog_to_read_by(graph, request)},
      tables_{opened(graph, request, inputs, *old_catalog_)},
      bad_rows_{origins_, policy_for(request, rejects)} {
  try {
    prepare(graph, Shortcuts::all);
  } catch (const NeedsAllRows&) {
    prepare(graph, Shortcuts::none);
  }
}

// The shortcuts set known rows aside, and try a guessed key on the first rows alone. Wherever the
// other rows might have told something else, this throws NeedsAllRows.
void Job::prepare(Graph* graph, Shortcuts shortcuts) {
  entities_.reset();
  bad_rows_.clear();
  std::optional<Reading> tx;
  std::optional<State> state;
  std::optional<Stored> stored;
  if (graph != nullptr) {
    head_ = target_branch(tx.emplace(*graph), request_.branch, request_.from).head;
    require_same_schema(*graph, request_.branch, request_.from, *old_catalog_);
    stored.emplace(Stored{*tx, state.emplace(*tx, tx->commit_at(head_), old_catalog_)});
  }
  const std::vector<SurveyedTable> tables =
      survey(shortcuts == Shortcuts::all && tx ? &*tx : nullptr);
  const bool is_sifted =
      std::ranges::any_of(tables, [](const SurveyedTable& one) { return one.rows_set_aside > 0; });
  try {
    plan_ = plan_import(tables, request_, stored ? &*stored : nullptr,
                        shortcuts == Shortcuts::all ? KeyProof::first_rows : KeyProof::all_rows);
  } catch (const Error&) {
    if (is_sifted) throw NeedsAllRows{};
    throw;
  }
  for (const TablePlan& one : plan_.tables) {
    if (one.table.rows_set_aside > 0 && (plan_.catalog != old_catalog_ || !one.rows_stand_alone))
      throw NeedsAllRows{};
    // JSON keys that differ in case are one column, unless one file has both.
    for (const auto& [name, shapes] : one.table.shapes_set_aside) {
      if (!one.table.has_header() &&
          std::ranges::count(one.table.columns, name, &Column::name) == 0)
        throw NeedsAllRows{};
    }
  }

  Entities entities = read_entities(plan_, stored ? &*stored : nullptr, hashes_, bad_rows_);
  if (is_sifted && entities.garbled.count > 0) throw NeedsAllRows{};
  for (std::size_t at = 0; at < tables.size(); ++at) {
    const TablePlan& one = plan_.tables[at];
    for (const Part& part : one.table.parts) part.source->text().bytes.require_unchanged();
    if (one.key_is_unproven && one.keyed && !is_proven(one, entities)) throw NeedsAllRows{};
    if (hashes_[at]) entities.input.add_set_aside(*hashes_[at]);
  }
  entities_.emplace(std::move(entities));
}

// With `tx`, it sets aside the rows that the shelf knows.
std::vector<SurveyedTable> Job::survey(Reading* tx) {
  hashes_.clear();
  std::vector<SurveyedTable> tables;
  tables.reserve(tables_.size());
  for (SurveyedTable table : tables_) {
    const std::string reading = reading_of(table, table.settings, request_);
    const bool is_hashed = shelf_ != nullptr && !reading.empty();
    const std::string name =
        "import-" + Sha256{}.add(name_of(table.kind)).add(table.name).hex().substr(0, 16);
    RowHashes* hashes =
        hashes_.emplace_back(is_hashed ? std::make_unique<RowHashes>(name) : nullptr).get();
    if (hashes != nullptr && tx != nullptr && table.stored != nullptr &&
        cut_part(*tx, table) == nullptr) {
      hashes->recall(*shelf_, reading, *tx, head_, {table.stored});
      if (hashes->knows_rows()) set_known_rows_aside(table, *hashes);
    }
    tables.push_back(surveyed(std::move(table)));
  }
  return tables;
}

bool Job::is_proven(const TablePlan& plan, Entities& entities) {
  const auto reasons = bad_rows_.summary().by_reason;
  return !reasons.contains(std::string{empty_key}) && !reasons.contains("missing end") &&
         !has_duplicates(entities.input, plan_.type_of(plan));
}

LoadPlan Job::load_plan(const Entities& entities) {
  LoadPlan load{.tool = "import",
                .from = request_.from,
                .max_deletes = request_.max_deletes,
                .max_changes = request_.max_changes,
                .keep_half = !request_.max_deletes,
                .bad_rows = &bad_rows_};
  if (plan_.catalog != old_catalog_ && !old_catalog_->source().empty())
    load.schema_source = plan_.catalog->source();
  for (std::size_t at = 0; at < plan_.tables.size(); ++at) {
    const TablePlan& one = plan_.tables[at];
    const Type& type = plan_.type_of(one);
    TypeLoad& rules = load.types[type.number];
    rules.replace = !request_.merge && (entities.garbled.count == 0 || one.table.stored == nullptr);
    rules.duplicates = request_.on_duplicate == OnDuplicate::reject
                           ? DuplicatePolicy::refuse_unless_equal
                       : request_.on_duplicate == OnDuplicate::first ? DuplicatePolicy::first
                                                                     : DuplicatePolicy::last;
    for (const std::string& name : one.kept) rules.kept_slots.push_back(type.slot_of(name));
    if (!rules.replace || !one.rows_stand_alone) hashes_[at].reset();
    rules.hashes = hashes_[at].get();
    load.all_rows += one.table.rows();
  }
  return load;
}

ImportResult Job::commit(Graph& graph, Writing& tx, const WriteOptions& options) {
  if (!old_catalog_->source().empty()) {
    require_same_schema(graph, request_.branch, request_.from, *old_catalog_);
    try {
      if (plan_.catalog != old_catalog_)
        require_newest_schema(tx, target_branch(tx, request_.branch, request_.from));
    } catch (const Error& error) {
      throw BranchRefusal{error};
    }
  }
  try {
    return try_commit(tx, options);
  } catch (const NeedsAllRows&) {
    prepare(&graph, Shortcuts::none);
    return try_commit(tx, options);
  }
}

ImportResult Job::try_commit(Writing& tx, const WriteOptions& options) {
  for (const auto& hashes : hashes_) {
    if (hashes) hashes->require_head(target_branch(tx, request_.branch, request_.from).head);
  }
  Entities entities = std::move(entities_).value();  // NOLINT(bugprone-unchecked-optional-access)
  ImportReview review{plan_, tx, origins_, request_.drift == Drift::follow};
  LoadPlan load = load_plan(entities);
  load.review = &review;
  const auto roundings = entities.input.rounding_warnings(
      [&](std::uint64_t number) { return origins_.place_of(number); });
  LoadOutcome outcome;
  try {
    outcome = commit_entities(tx, options, entities.input, load);
  } catch (HasBadRows& error) {
    add_ways_on(error);
    throw;
  } catch (TooManyBadRows& error) {
    add_ways_on(error);
    throw;
  }
  if (outcome.commit) remember(tx, *outcome.commit, *outcome.catalog);

  for (const TablePlan& one : plan_.tables)
    remarks_.insert(remarks_.end(), one.remarks.begin(), one.remarks.end());
  for (const std::string& text : roundings)
    remarks_.push_back({text.substr(0, text.find(": rounded ")), text});
  remarks_.insert(remarks_.end(), review.remarks().begin(), review.remarks().end());
  remark_on_rows(outcome, entities);
  return result_of(std::move(outcome), entities);
}

void Job::add_ways_on(Error& error) {
  const BadRows::Summary bad = bad_rows_.summary();
  const auto has = [&](std::string_view reason) {
    return bad.by_reason.contains(std::string{reason});
  };
  if (has("too few cells")) error.hint += "; --pad fills short rows with null";
  if (has("too many cells"))
    error.hint += "; if the header was misread, see --delimiter and --skip";
  if (has("duplicate key")) error.hint += "; --on-duplicate first|last picks one row";
  if (request_.lenient || (!has("duplicate key") && !has(empty_key))) return;
  for (std::size_t at = 0; at < tables_.size(); ++at) {
    if (!bad.by_type.contains(tables_[at].name)) continue;
    // The new key must do for the rows that were set aside too.
    TablePlan whole = plan_.tables[at];
    whole.table = surveyed(tables_[at]);
    if (whole.table.column_names() != plan_.tables[at].table.column_names()) continue;
    if (auto hint = hint_at_new_key(whole)) error.other_hints.push_back(std::move(*hint));
  }
}

void Job::remember(Writing& tx, const Commit& commit, const Catalog& catalog) {
  for (std::size_t at = 0; at < plan_.tables.size(); ++at) {
    const TablePlan& one = plan_.tables[at];
    // A new type has its real id only in the catalog that was stored.
    const Type& type = catalog.at(plan_.type_of(one).number);
    remember_untyped(tx, one, type);
    remember_place(tx, one.table, request_);
    remember_line_end(tx, one.table, type);
    remember_left_out_lines(tx, one.table, type);
    for (const Part& part : one.table.parts) remember_target(tx, inputs_[part.input], type);
    if (!hashes_[at]) continue;
    hashes_[at]->memo = memo_of_shapes(one.table);
    const Settings& next_time = one.table.is_alterable() ? one.notes : one.table.settings;
    shelf_->keep(std::move(*hashes_[at]), reading_of(one.table, next_time, request_), tx, commit);
  }
}

void Job::remark_on_rows(const LoadOutcome& outcome, const Entities& entities) {
  const auto remark = [&](const char* topic, const Sightings& rows, std::string_view noun,
                          std::string_view words) {
    if (rows.count == 0) return;
    remarks_.push_back({topic, fmt::format(fmt::runtime(words), counted(rows.count, noun),
                                           origins_.place_of(rows.first))});
  };
  if (!bad_rows_.empty()) remarks_.push_back({"bad rows", bad_rows_.warning()});
  const bool could_delete =
      !request_.merge &&
      std::ranges::any_of(tables_, [](const SurveyedTable& one) { return one.stored != nullptr; });
  if (could_delete)
    remark("garbled", entities.garbled, "rejected row",
           "nothing is deleted, since the key is garbled in {}; the first is {}");
  if (outcome.commit && outcome.commit->counts.deletes > 0) {
    remark("keyless", entities.keyless, "rejected row",
           "no key can be read in {}, so what was deleted may include their entities; the first is "
           "{}");
  }
  remark("equal rows", outcome.equal_duplicates, "repeated row",
         "counted {} once; the first repeat is {}");
  if (request_.on_duplicate != OnDuplicate::reject)
    remark("duplicates", outcome.lost_duplicates, "row",
           "--on-duplicate left out {}; the first clash is on {}");
}

ImportResult Job::result_of(LoadOutcome outcome, const Entities& entities) {
  ImportResult result{.commit = std::move(outcome.commit),
                      .branch_created = outcome.branch_created};
  if (plan_.catalog != old_catalog_)
    result.schema_changes =
        as_carried(steps_between(*old_catalog_, *outcome.catalog, Span::one_commit));
  BadRows::Summary bad = bad_rows_.summary();
  for (std::size_t at = 0; at < plan_.tables.size(); ++at) {
    const TablePlan& one = plan_.tables[at];
    const Type& type = outcome.catalog->at(plan_.type_of(one).number);
    const bool is_new = one.table.stored == nullptr;
    if (is_new) result.new_types.push_back(source_of(type));
    if (is_new) add_decisions(result.decisions, one.table);
    result.types.push_back({type.name, one.table.rows(), bad.by_type[type.name],
                            outcome.counts[type.number], entities.forgotten[at], key_of(type),
                            is_new && one.notes.contains(Setting::guessed)});
  }
  return result;
}

}  // namespace omnigraph::importing
