#include "lib/import/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/drift.hpp"
#include "lib/import/plan/inference.hpp"
#include "lib/import/plan/keys.hpp"
#include "lib/import/plan/roles.hpp"
#include "lib/import/plan/settings.hpp"
#include "lib/import/plan/skipped_rows.hpp"
#include "lib/import/plan/spellings.hpp"
#include "lib/import/plan/targets.hpp"
#include "lib/import/read/decode.hpp"
#include "lib/schema/printer.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "lib/value/entity_key.hpp"
#include "lib/write/schema_checks.hpp"
#include "lib/write/write.hpp"

namespace omnigraph::importing {
namespace {

constexpr DeleteLimit half_of_the_rows{50, true};

BadRows::Policy policy_for(const ImportRequest& request, RejectsFile* rejects) {
  if (request.is_history) return {request.max_rejects.value_or(half_of_the_rows), rejects};
  if (rejects == nullptr) return {};
  return {request.max_rejects.value_or(default_max_rejects), rejects};
}

std::string memo_of_records(const Type& type) {
  return "import/records/" + type.id;
}

// Whether two rows of `type` have one id and differ.
bool has_rivals(LoadInput& input, const Type& type) {
  const std::string prefix = entity_key(type, "");
  std::string key;
  std::string image;
  for (auto rows = input.named.read(); rows.next();) {
    const Image own = WantedLine::unpack(rows.value()).image;
    if (!rows.key().starts_with(prefix) || own == WantedLine::rejected) continue;
    if (rows.key() == key && own != image) return true;
    key = rows.key();
    image = own;
  }
  return false;
}

void check_ends(const Table& table, const ImportRequest& request, const Catalog& catalog,
                const std::vector<Table>& tables) {
  std::vector<std::string> nodes;
  for (const Type* type : catalog.change_order()) {
    if (type->kind == Kind::node) nodes.push_back(type->name);
  }
  for (const Table& other : tables) {
    if (other.kind == Kind::node) nodes.push_back(other.name);
  }
  for (const Setting end : {Setting::src, Setting::dst}) {
    const std::string name = TypedColumn::parse(value_of(request.settings, end).value_or("")).type;
    const char* flag = end == Setting::src ? "--src" : "--dst";
    if (name.empty()) continue;
    if (std::ranges::count(nodes, name) == 0) {
      throw Error{
          ErrorKind::bad_request,
          fmt::format("{}: unknown node type '{}'{}", flag, name, did_you_mean(name, nodes)),
          "import the nodes first, or in the same command"};
    }
    if (table.stored == nullptr) continue;
    const std::string& own = end == Setting::src ? table.stored->from_name : table.stored->to_name;
    if (name != own) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("{}: that end of {} is {}, and not {}", flag, table.name, own, name),
                  "the ends of an edge type never change"};
    }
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
  require(!request.max_rejects || request.rejects || request.is_history,
          "--max-rejects needs --rejects FILE");
  std::ignore = overridden({}, request.settings);
  if (request.encoding) check_encoding(*request.encoding);
}

Job::Job(Graph* graph, const ImportRequest& request, const std::vector<Source>& sources,
         RejectsFile* rejects)
    : request_{request}, sources_{sources}, bad_rows_{origins_, policy_for(request, rejects)} {
  plan(graph);
  read_rows();
}

void Job::gather_tables(Reading* tx) {
  std::uint64_t number = 1;
  for (const Target& target : targets_of(request_, *old_catalog_, tx)) {
    auto table = std::ranges::find(tables_, target.name, &Table::name);
    if (table == tables_.end()) {
      const Settings kept =
          target.stored == nullptr ? Settings{} : settings_in(target.stored->notes);
      table = tables_.insert(
          table, {target.name, target.kind, target.stored, overridden(kept, request_.settings)});
    }
    const Source& source = sources_[table_of_file_.size()];
    table_of_file_.push_back(static_cast<std::size_t>(table - tables_.begin()));
    table->parts.push_back({&source, std::exchange(number, number + source.text.size())});
  }
}

void Job::plan(Graph* graph) {
  std::unique_ptr<Reading> tx;
  std::unique_ptr<State> stored;
  if (graph != nullptr) {
    tx = std::make_unique<Reading>(*graph);
    const store::Branch branch = target_branch(*tx, request_.branch, request_.from);
    stored = std::make_unique<State>(*tx, tx->commit_at(branch.head));
    old_catalog_ = stored->shared_catalog();
  }
  gather_tables(tx.get());
  for (Table& table : tables_) {
    if (table.kind == Kind::edge) check_ends(table, request_, *old_catalog_, tables_);
    if (table.stored != nullptr) table.usual_records = tx->recall(memo_of_records(*table.stored));
    survey(table, request_, remarks_);
  }
  assign_roles(tables_, request_, remarks_);
  find_keys(tables_, request_);

  std::vector<Type> types;
  for (Table& table : tables_) {
    survey_keyed_rows(table);
    if (table.stored != nullptr) find_untyped(*tx, *stored, table);
    settle_spellings(table, request_, remarks_);
    if (table.stored == nullptr) {
      types.push_back(new_type_for(table, request_, remarks_));
    } else if (auto altered = follow_drift(table, *stored, request_, remarks_)) {
      types.push_back(std::move(*altered));
    }
  }
  plan_schema_with(types, stored.get());
  if (!stored) return;
  for (Table& table : tables_)
    question_skipped_rows(table, *catalog_, type_of(table), *stored, remarks_);
}

void Job::plan_schema_with(const std::vector<Type>& types, State* stored) {
  catalog_ = old_catalog_;
  if (types.empty()) return;
  std::string source = source_with(*old_catalog_, types);
  SchemaPlan plan;
  try {
    plan = stored == nullptr ? plan_schema(*old_catalog_, source, "schema")
                             : plan_on(*stored, source, "schema", DropMode::soft);
    require_supported(plan);
  } catch (Error& error) {
    if (error.kind == ErrorKind::bad_request) {
      error.hint =
          "nothing was written; the file needs a change of schema that the type's rules forbid, so "
          "correct the file, or lift the rule with 'schema apply'";
    }
    throw;
  }
  if (!plan.steps.empty())
    catalog_ = std::make_shared<Catalog>(std::move(source), std::move(plan.lineages));
}

const Type& Job::type_of(const Table& table) const {
  return *catalog_->find(table.kind, table.name);
}

void Job::read_rows() {
  TableRows rows{tables_, *catalog_, bad_rows_};
  input_ = std::make_unique<LoadInput>(sort_entities(rows, *catalog_));
  nameless_ = rows.nameless();
  if (const Sightings lines = rows.swallowed(); lines.count > 0) {
    remarks_.push_back(
        {"swallowed",
         fmt::format("quotes in rejected rows span {}, which may be rows of their "
                     "own and are left out too; the first such quote is on {}",
                     counted(lines.count, "more line"), origins_.place_of(lines.first))});
  }
  for (const Source& source : sources_) source.text.require_unchanged();
  for (const Table& table : tables_) {
    const Type& type = type_of(table);
    for (const std::string& id : table.skipped_ids) input_->add_rejected(type, id, 0);
    if (table.key_is_a_guess && has_rivals(*input_, type))
      throw no_key_found(table, "has the same value in rows that differ");
    for (const Column& column : table.columns) {
      if (column.role != Column::Role::property || !column.has_escaped_null ||
          type.find_property(column.property)->type.scalar != Scalar::string) {
        continue;
      }
      remarks_.push_back(
          {"\\N " + column.name,
           fmt::format(
               "{}: the column '{}' holds \\N, which stays text; --null '\\N' makes it null",
               table.files(), column.name)});
    }
  }
  for (std::string& text :
       input_->rounding_warnings([&](std::uint64_t number) { return origins_.place_of(number); })) {
    remarks_.push_back({text.substr(0, text.find(": rounded ")), std::move(text)});
  }
}

LoadPlan Job::load_plan() {
  LoadPlan plan{.tool = "import",
                .from = request_.from,
                .max_deletes = request_.max_deletes,
                .max_changes = request_.max_changes,
                .keep_half = !request_.max_deletes && !request_.is_history,
                .bad_rows = &bad_rows_};
  if (catalog_ != old_catalog_ && !old_catalog_->source().empty())
    plan.schema_source = catalog_->source();
  for (const Table& table : tables_) {
    const Type& type = type_of(table);
    TypeLoad& load = plan.types[type.number];
    load.replace = !request_.merge;
    load.twins = request_.on_duplicate == OnDuplicate::reject  ? Twins::refuse_unless_equal
                 : request_.on_duplicate == OnDuplicate::first ? Twins::first
                                                               : Twins::last;
    for (const std::string& name : table.kept) load.kept_slots.push_back(type.slot_of(name));
    plan.all_rows += table.rows();
  }
  return plan;
}

ImportResult Job::commit(Graph& graph, Writing& tx, const WriteOptions& options, Carry* carry) {
  if (!old_catalog_->source().empty())
    require_same_schema(graph, request_.branch, request_.from, *old_catalog_);
  LoadPlan plan = load_plan();
  if (carry != nullptr && !request_.merge) {
    TypeLoad& load = plan.types.begin()->second;
    load.after = &carry->after;
    const store::Seq head = target_branch(tx, request_.branch, request_.from).head;
    if (carry->before.whole() && !plan.schema_source && tx.commit_at(head).id == carry->commit_id)
      load.before = &carry->before;
  }
  LoadOutcome outcome = commit_entities(tx, options, *input_, plan);
  input_.reset();
  if (!outcome.commit) return result_of(std::move(outcome));

  if (carry != nullptr) {
    std::swap(carry->before, carry->after);
    carry->commit_id = outcome.commit->id;
  }
  // A new type has its real id only in the catalog that was stored.
  const auto stored_type = [&](const Table& table) -> const Type& {
    return outcome.catalog->at(type_of(table).number);
  };
  for (const Table& table : tables_) {
    remember_untyped(tx, table, stored_type(table));
    const std::optional<std::string>& records = table.parts.back().dump->records();
    if (records && records != table.usual_records)
      tx.remember(memo_of_records(stored_type(table)), *records);
  }
  for (std::size_t file = 0; file < sources_.size(); ++file)
    remember_target(tx, request_.files[file].path, stored_type(tables_[table_of_file_[file]]));
  return result_of(std::move(outcome));
}

ImportResult Job::result_of(LoadOutcome outcome) {
  ImportResult result{.commit = std::move(outcome.commit),
                      .branch_created = outcome.branch_created};
  if (catalog_ != old_catalog_)
    result.schema_changes =
        as_carried(steps_between(*old_catalog_, *outcome.catalog, Span::one_commit));
  BadRows::Summary bad = bad_rows_.summary();
  for (const Table& table : tables_) {
    const Type& type = outcome.catalog->at(type_of(table).number);
    if (table.stored == nullptr) result.new_types.push_back(source_of(type));
    result.types.push_back(
        {type.name, table.rows(), bad.by_type[type.name], outcome.counts[type.number]});
  }
  if (bad.rows > 0) remarks_.push_back({"bad rows", bad_rows_.warning()});
  if (nameless_.count > 0 && result.commit && result.commit->counts.deletes > 0) {
    remarks_.push_back(
        {"nameless", fmt::format("no key can be read for sure in {}, so what was "
                                 "deleted may include their entities; the first is {}",
                                 counted(nameless_.count, "rejected row"),
                                 origins_.place_of(nameless_.first))});
  }
  if (const Sightings& twins = outcome.equal_twins; twins.count > 0) {
    remarks_.push_back({"equal rows", fmt::format("counted {} once; the first repeat is {}",
                                                  counted(twins.count, "repeated row"),
                                                  origins_.place_of(twins.first))});
  }
  if (const Sightings& twins = outcome.lost_twins;
      twins.count > 0 && request_.on_duplicate != OnDuplicate::reject) {
    remarks_.push_back(
        {"duplicates", fmt::format("--on-duplicate left out {}; the first clash is on {}",
                                   counted(twins.count, "row"), origins_.place_of(twins.first))});
  }
  return result;
}

}  // namespace omnigraph::importing
