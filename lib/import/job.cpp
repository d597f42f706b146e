#include "lib/import/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/kept_flags.hpp"
#include "lib/import/known_rows.hpp"
#include "lib/import/plan/keys.hpp"
#include "lib/import/plan/left_out.hpp"
#include "lib/import/read/encoding.hpp"
#include "lib/import/review.hpp"
#include "lib/import/row_reader.hpp"
#include "lib/schema/printer.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

// JSON keys that differ in case are one column, unless one file has both.
bool has_respelled_json_key(const SurveyedTable& table) {
  return !table.has_header() && std::ranges::any_of(table.shapes_set_aside, [&](const auto& one) {
    return std::ranges::count(table.columns, one.first, &SurveyedColumn::name) == 0;
  });
}

void add_decisions(std::vector<std::string>& decisions, const PlannedTable& plan) {
  const SurveyedTable& table = plan.table;
  const TableFacts& facts = table.parts[0].source->facts();
  if (!facts.header.empty() && facts.header != "first" && !table.settings.contains(Setting::header))
    decisions.push_back(fmt::format(
        "{} has no header, so its columns are numbered; --header A,B,C names them", table.files()));
  if (facts.records.size() > 1 && !table.settings.contains(Setting::records))
    decisions.push_back(fmt::format("{} has its rows under '{}'", table.files(), facts.records));
  if (!plan.keyed && plan.notes.contains(Setting::guessed)) {
    decisions.push_back(fmt::format(
        "{0} has no key, so whole rows are matched; to set one, import it anew with --key, or run: "
        "omnigraph rewrite --out new.omni --key {0}.COLUMN",
        table.name));
  }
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
  const std::string& format = request.input.format;
  require(format.empty() || format == "csv" || format == "json" || format == "jsonl",
          "--input is csv, json or jsonl; other kinds of file are known by their content");
  std::ignore = as_utf8({}, request.input.encoding);
}

Job::Job(Graph* graph, const ImportRequest& request, const std::vector<Input>& inputs,
         RejectsFile* rejects, RowHashCache* cache)
    : request_{request},
      inputs_{inputs},
      rejects_{rejects},
      cache_{request.merge ? nullptr : cache} {
  const auto tx = graph == nullptr ? nullptr : std::make_unique<Reading>(*graph);
  if (tx) old_catalog_ = tx->catalog_of(target_branch(*tx, request));
  tables_ = open_tables(inputs, request, *old_catalog_, tx.get());
  try {
    prepare(tx.get(), Shortcuts::all);
  } catch (const NeedsAllRows&) {
    prepare(tx.get(), Shortcuts::none);
  }
}

// The shortcuts set known rows aside, and try a guessed key on the first rows alone. Wherever the
// other rows might have told something else, this throws NeedsAllRows.
void Job::prepare(Reading* tx, Shortcuts shortcuts) {
  entities_ = {};
  plan_ = {};
  bad_rows_.clear();
  const auto stored = tx == nullptr
                          ? nullptr
                          : std::make_unique<State>(*tx, target_head(*tx, request_), old_catalog_);
  std::vector<SurveyedTable> tables = tables_;
  State* known = shortcuts == Shortcuts::all ? stored.get() : nullptr;
  for (SurveyedTable& table : tables) {
    if (cache_ != nullptr) set_known_rows_aside(table, request_, *cache_, known);
    table = surveyed(std::move(table));
  }
  const bool has_set_aside = std::ranges::any_of(tables, &SurveyedTable::rows_set_aside);
  try {
    plan_ = plan_import(tables, request_, stored.get(),
                        shortcuts == Shortcuts::all ? KeyProof::first_rows : KeyProof::all_rows);
  } catch (const Error&) {
    if (has_set_aside) throw NeedsAllRows{};
    throw;
  }
  for (const PlannedTable& one : plan_.tables) {
    if (one.table.rows_set_aside > 0 && (plan_.catalog != old_catalog_ || !one.rows_stand_alone ||
                                         has_respelled_json_key(one.table))) {
      throw NeedsAllRows{};
    }
  }

  entities_ = read_entities(plan_, stored.get(), bad_rows_);
  if (has_set_aside && entities_.garbled.count > 0) throw NeedsAllRows{};
  for (const PlannedTable& one : plan_.tables) {
    for (const Part& part : one.table.parts) part.source->text().bytes.require_unchanged();
    if (one.key_is_unproven && !is_proven(one)) throw NeedsAllRows{};
    if (one.table.hashes) entities_.input.add_set_aside(*one.table.hashes);
  }
}

bool Job::is_proven(const PlannedTable& plan) {
  const auto reasons = summary_of(bad_rows_, origins_).by_reason;
  return !reasons.contains(empty_key) && !reasons.contains(missing_end) &&
         !has_duplicates(entities_.input, plan_.type_of(plan));
}

LoadPlan Job::load_plan(const LoadOptions& options) {
  LoadPlan load{.options = options,
                .tool = "import",
                .keep_half = !request_.max_deletes,
                .bad_rows = bad_rows_,
                .origins = origins_,
                .rejects = rejects_};
  if (plan_.catalog != old_catalog_ && !old_catalog_->source().empty())
    load.schema_source = plan_.catalog->source();
  for (PlannedTable& one : plan_.tables) {
    const Type& type = plan_.type_of(one);
    TypeLoad& rules = load.types[type.number];
    rules.replace =
        !request_.merge && (entities_.garbled.count == 0 || one.table.stored == nullptr);
    rules.duplicates = request_.on_duplicate == OnDuplicate::reject
                           ? DuplicatePolicy::refuse_unless_equal
                       : request_.on_duplicate == OnDuplicate::first ? DuplicatePolicy::first
                                                                     : DuplicatePolicy::last;
    for (const std::string& name : one.kept) rules.kept_slots.push_back(type.slot_of(name));
    if (!rules.replace || !one.rows_stand_alone) one.table.hashes.reset();
    rules.hashes = one.table.hashes.get();
    load.all_rows += one.table.rows();
  }
  return load;
}

ImportResult Job::commit(Writing& tx, const LoadOptions& options) {
  if (!old_catalog_->source().empty()) require_same_schema(tx, request_, *old_catalog_);
  try {
    return try_commit(tx, options);
  } catch (const NeedsAllRows&) {
    prepare(&tx, Shortcuts::none);
    return try_commit(tx, options);
  }
}

ImportResult Job::try_commit(Writing& tx, const LoadOptions& options) {
  Remarks reviewed;
  LoadPlan load = load_plan(options);
  load.make_review = [&] {
    return review_of(plan_, tx, origins_, request_.drift == Drift::follow, reviewed);
  };
  LoadOutcome outcome;
  try {
    outcome = commit_entities(tx, entities_.input, load);
  } catch (TooManyBadRows& error) {
    add_hints(error);
    throw;
  }
  if (outcome.commit) remember(tx, *outcome.commit, *outcome.catalog);

  for (const PlannedTable& one : plan_.tables)
    remarks_.insert(remarks_.end(), one.remarks.begin(), one.remarks.end());
  remarks_.insert(remarks_.end(), reviewed.begin(), reviewed.end());
  for (const auto& [topic, text] : outcome.warnings) remarks_.push_back({topic, text});
  remark_on_rows(outcome);
  return result_of(std::move(outcome));
}

void Job::add_hints(Error& error) {
  const BadRowSummary bad = summary_of(bad_rows_, origins_);
  const auto has = [&](std::string_view reason) { return bad.by_reason.contains(reason); };
  if (has("too few cells")) error.hint += "; --pad fills short rows with null";
  if (has("too many cells"))
    error.hint += "; if the header was misread, see --delimiter and --skip";
  if (has("duplicate key")) error.hint += "; --on-duplicate first|last picks one row";
  if (request_.lenient || (!has("duplicate key") && !has(empty_key))) return;
  for (std::size_t at = 0; at < tables_.size(); ++at) {
    if (!bad.by_type.contains(tables_[at].name)) continue;
    // The new key must do for the rows that were set aside too.
    PlannedTable whole = plan_.tables[at];
    whole.table = surveyed(tables_[at]);
    if (whole.table.column_names() == plan_.tables[at].table.column_names())
      hint_at_new_key(error, whole);
  }
}

void Job::remember(Writing& tx, const Commit& commit, const Catalog& catalog) {
  for (const PlannedTable& one : plan_.tables) {
    // A new type has its real id only in the catalog that was stored.
    const Type& type = catalog.at(plan_.type_of(one).number);
    remember_untyped(tx, one, type);
    remember_place(tx, one.table, request_);
    remember_line_end(tx, one.table, type);
    remember_left_out_lines(tx, one.table, type);
    for (const Part& part : one.table.parts) remember_target(tx, inputs_[part.input], type);
    if (one.table.hashes) keep_known_rows(one, request_, *cache_, tx, commit);
  }
}

void Job::remark_on_rows(const LoadOutcome& outcome) {
  // `words` has room for the count and for the first row's place, and is the topic too.
  const auto remark = [&](const RowCount& rows, std::string_view noun, const std::string& words) {
    if (rows.count == 0) return;
    remarks_.push_back({words, fmt::format(fmt::runtime(words), counted(rows.count, noun),
                                           origins_.place_of(rows.first))});
  };
  if (!request_.merge && std::ranges::any_of(tables_, &SurveyedTable::stored)) {
    remark(entities_.garbled, "rejected row",
           "nothing is deleted, since the key is garbled in {}; the first is {}");
  }
  if (outcome.commit && outcome.commit->counts.deletes > 0) {
    remark(entities_.keyless, "rejected row",
           "no key can be read in {}, so what was deleted may include their entities; the first is "
           "{}");
  }
  remark(entities_.unknown_ends, "edge",
         "left out {} with an end that is no node, and may be a forgotten one; the first is {}");
  remark(outcome.duplicates.equal, "repeated row", "counted {} once; the first repeat is {}");
  if (request_.on_duplicate != OnDuplicate::reject) {
    remark(outcome.duplicates.differing, "row",
           "--on-duplicate left out {}; the first clash is on {}");
  }
}

ImportResult Job::result_of(LoadOutcome outcome) {
  ImportResult result{.commit = std::move(outcome.commit),
                      .branch_created = outcome.branch_created};
  if (plan_.catalog != old_catalog_)
    result.schema_changes =
        as_carried(steps_between(*old_catalog_, *outcome.catalog, Span::one_commit));
  for (const PlannedTable& one : plan_.tables) {
    const Type& type = outcome.catalog->at(plan_.type_of(one).number);
    result.types.push_back({type.name, one.table.rows(), outcome.rejected.by_type[type.name],
                            outcome.counts[type.number], entities_.forgotten[type.number]});
    if (one.table.stored != nullptr) continue;
    result.new_types.push_back(source_of(type));
    add_decisions(result.decisions, one);
  }
  return result;
}

}  // namespace omnigraph::importing
