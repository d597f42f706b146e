#include "lib/import/backfill.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "lib/import/backfill/version_importer.hpp"
#include "lib/import/key_chooser.hpp"
#include "lib/import/plan/keys.hpp"
#include "lib/io/scratch_folder.hpp"
#include "lib/load/load_commit.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t sampled_pairs = 16;
constexpr std::size_t most_skips_named = 10;
constexpr DeleteLimit default_max_skips{25, true};

// The past cannot be mended, so whatever can be read is taken as it is.
ImportRequest with_backfill_defaults(ImportRequest request) {
  request.lenient = request.makes_types = true;
  request.drift = request.drift.value_or(Drift::follow);
  request.max_deletes = request.max_deletes.value_or(DeleteLimit{100, true});
  request.max_rejects = request.max_rejects.value_or(DeleteLimit{50, true});
  return request;
}

// Adjacent pairs, spread evenly from the oldest to the newest.
std::set<std::size_t> sample_of(std::size_t count) {
  std::set<std::size_t> places;
  for (std::size_t pair = 0; pair < sampled_pairs && count > 1; ++pair) {
    const std::size_t older = pair * (count - 2) / (sampled_pairs - 1);
    places.insert({older, older + 1});
  }
  return places;
}

// The first skip of the commonest cause, and how many have that cause. Faults that one flag would
// mend are one cause, wherever in the file they are.
std::pair<std::size_t, std::size_t> commonest_cause(const std::vector<SkippedVersion>& skips) {
  std::map<std::string, std::pair<std::size_t, std::size_t>> causes;
  for (std::size_t at = 0; at < skips.size(); ++at) {
    const std::string& hint = skips[at].fault.hint;
    const std::size_t flag = hint.find("--");
    const std::string cause =
        flag == std::string::npos ? hint : hint.substr(flag, hint.find(' ', flag) - flag);
    ++causes.try_emplace(cause, at, 0).first->second.second;
  }
  return std::ranges::max_element(causes, {}, [](const auto& one) { return one.second.second; })
      ->second;
}

/// What a look at one version shows, without importing it.
struct Glance {
  bool looks_sound = false;
  std::map<std::string, std::set<std::string>> columns;  ///< By type.

  [[nodiscard]] bool has_keys(const ImportRequest& request) const {
    return std::ranges::all_of(columns, [&](const auto& type) {
      const auto key = request.guessed_keys.find(type.first);
      return key == request.guessed_keys.end() ||
             std::ranges::all_of(key->second,
                                 [&](const auto& name) { return type.second.contains(name); });
    });
  }
};

class Backfill {
 public:
  Backfill(const Path& store, const ImportRequest& request)
      : store_{store},
        request_{with_backfill_defaults(request)},
        history_{request.versions == Versions::git ? git_history(request) : dated_history(request)},
        progress_{request_, *history_} {
    if (std::filesystem::exists(store)) graph_ = std::make_unique<Graph>(store, request.patience);
  }

  ImportResult run() {
    list_versions();
    const bool begins = std::ranges::count(progress_.marks, "", &BackfillMark::taken) > 0;
    if (begins) study_sample();
    VersionImporter importer{
        {request_, *history_, versions_, &progress_, &rejects_}, store_, graph_};
    try {
      importer.run();
    } catch (...) {
      if (importer.kept() == 0) throw;
      report(importer, false);
      warn(fmt::format("{} stand; the same command goes on from there",
                       counted(importer.kept(), "commit")));
      throw;
    }
    const std::uint64_t tried = importer.result().versions_taken + importer.skipped().size();
    if (begins && importer.kept() == 0 && tried == 1) throw Error{importer.skipped()[0].fault};
    const bool is_refused =
        max_skips().exceeded_by(importer.lost(), tried) || (!graph_ && tried > 0);
    if (graph_) report(importer, is_refused);
    if (is_refused)
      throw too_many_skips(importer, fmt::format("of the {}", counted(tried, "version")),
                           importer.kept());
    warn_of_shallow_clone(begins);
    return std::move(importer.result());
  }

 private:
  [[nodiscard]] DeleteLimit max_skips() const {
    return request_.max_skips.value_or(default_max_skips);
  }

  void list_versions() {
    if (!graph_) {
      versions_ = progress_.resume(nullptr);
      return;
    }
    Reading tx{*graph_};
    const store::CommitRow head = target_head(tx, request_);
    versions_ = progress_.resume(&tx);
    bool was_seen = false;
    for (auto version = versions_.rbegin(); version != versions_.rend(); ++version) {
      const auto has_seen = [&](std::size_t one) {
        return progress_.marks[one].seen == version->id;
      };
      version->was_seen = was_seen = was_seen || std::ranges::all_of(version->series, has_seen);
    }
    const auto unseen = std::ranges::find(versions_, false, &FileVersion::was_seen);
    if (unseen != versions_.end()) require_not_older(*unseen, head);
  }

  // Between versions of one series, git's own times may run backwards.
  void require_not_older(const FileVersion& version, const store::CommitRow& head) const {
    const auto made_the_head = [&](std::size_t one) {
      return progress_.marks[one].commit_id == head.id;
    };
    if (head.seq == store::Seq::root || version.time >= head.created_at ||
        std::ranges::all_of(version.series, made_the_head)) {
      return;
    }
    throw unreadable(fmt::format("the version {} is older than the branch's head, of {}",
                                 version.label, readable_time(head.created_at)),
                     "history only grows at its end, so name all the files in one "
                     "command, with a new --store");
  }

  // Empty if the version cannot be read.
  std::vector<SurveyedTable> surveyed_tables(const History::Opener& open) try {
    std::vector<SurveyedTable> tables = open_tables(open(), request_, Catalog{}, nullptr);
    for (SurveyedTable& table : tables) table = surveyed(std::move(table));
    return tables;
  } catch (const Error& error) {
    if (!is_fault_of_input(error)) throw;
    return {};
  }

  [[nodiscard]] Glance glance_at(const std::vector<SurveyedTable>& tables) const {
    constexpr std::uint64_t rows_of_a_glance = 1000;
    Glance glance{.looks_sound = !tables.empty()};
    for (const SurveyedTable& table : tables) {
      const std::vector<std::string> names = table.column_names();
      if (!names.empty()) glance.columns[table.name] = {names.begin(), names.end()};
      Key given;
      for (const std::string& name : request_.key) {
        if (const auto column = table.find_key(name)) given.push_back(*column);
      }
      const bool has_key = given.size() == request_.key.size() || tables.size() > 1;
      glance.looks_sound = glance.looks_sound && has_key &&
                           table.sound_rows() * 2 >= table.rows() &&
                           (given.empty() || count_repeats(table, given, rows_of_a_glance) * 4 <=
                                                 std::min(table.rows(), rows_of_a_glance));
    }
    return glance;
  }

  // Finds the keys of new types, and stops a run that would lose too much before it writes.
  void study_sample() {
    const std::set<std::size_t> places = sample_of(versions_.size());
    KeyChooser chooser{request_};
    std::vector<FileVersion> sample;
    std::vector<Glance> glances;
    std::vector<SurveyedTable> older;
    for (const std::size_t place : places) {
      std::vector<SurveyedTable> tables =
          surveyed_tables(history_->fetch(sample.emplace_back(versions_[place])));
      glances.push_back(glance_at(tables));
      if (!places.contains(place - 1)) older.clear();
      for (const SurveyedTable& table : tables) {
        const auto namesake = std::ranges::find(older, table.name, &SurveyedTable::name);
        if (namesake != older.end()) chooser.add_pair(*namesake, table);
      }
      if (!tables.empty()) older = std::move(tables);
    }
    chooser.apply(request_);
    const auto doubtful = std::ranges::count_if(
        glances, [&](const Glance& one) { return !one.looks_sound || !one.has_keys(request_); });
    if (max_skips().exceeded_by(static_cast<std::uint64_t>(doubtful), sample.size()))
      rehearse(sample);
  }

  // Only the import itself can tell what it would skip.
  void rehearse(const std::vector<FileVersion>& sample) {
    const ScratchFolder folder;
    std::unique_ptr<Graph> scratch;
    VersionImporter importer{
        {request_, *history_, sample}, folder.path() / "sample.omni", graph_ ? graph_ : scratch};
    importer.run();
    if (!max_skips().exceeded_by(importer.lost(), sample.size())) return;
    throw too_many_skips(
        importer,
        sample.size() == versions_.size()
            ? fmt::format("of the {}", counted(sample.size(), "version"))
            : fmt::format("in a sample of {} of the {} versions", sample.size(), versions_.size()),
        0);
  }

  [[nodiscard]] static Error too_many_skips(VersionImporter& importer, const std::string& among,
                                            std::uint64_t kept) {
    const auto [first, count] = commonest_cause(importer.skipped());
    const Error& fault = importer.skipped()[first].fault;
    const std::string state =
        kept == 0 ? "nothing was written"
                  : fmt::format("{} stand, and what was skipped before them needs a new --store",
                                counted(kept, "commit"));
    Error error{ErrorKind::check_failed,
                fmt::format("{} {} cannot be taken; {} of them for a cause like this: {}",
                            importer.skipped().size(), among, count, fault.what()),
                fault.hint.empty() ? state : state + "; " + bare_hint(fault)};
    error.more = fault.more;
    error.other_hints = fault.other_hints;
    if (kept == 0 && importer.result().versions_taken > 0)
      error.other_hints.emplace_back("--max-skips 100% takes the others without them");
    return error;
  }

  void report(const VersionImporter& importer, bool is_refused) {
    rejects_.install();
    importer.warn_of_remarks();
    const std::vector<SkippedVersion>& skips = importer.skipped();
    const std::size_t in_refusal = is_refused ? commonest_cause(skips).first : skips.size();
    for (std::size_t at = 0; at < std::min(skips.size(), most_skips_named); ++at) {
      if (at != in_refusal)
        warn(fmt::format("skipped the version {}: {}", skips[at].label, skips[at].fault.what()));
    }
    if (skips.size() > most_skips_named)
      warn("skipped " + counted(skips.size() - most_skips_named, "more version"));
  }

  void warn_of_shallow_clone(bool begins) {
    if (history_->is_shallow()) {
      if (!begins) return;
      warn(
          "the clone is shallow, so older versions may be missing; 'git fetch --unshallow', or "
          "'fetch-depth: 0' in GitHub Actions, gets them for a new store");
      return;
    }
    std::set<std::string> starts;
    for (BackfillMark& mark : progress_.marks) starts.insert(std::exchange(mark.shallow_start, {}));
    starts.erase("");
    if (starts.empty()) return;
    Writing tx{*graph_};
    progress_.require_unmoved(tx);
    progress_.save(tx);
    tx.commit();
    if (std::ranges::none_of(starts, [&](const auto& id) { return history_->has_older_than(id); }))
      return;
    warn(
        "this store began in a shallow clone, and git now has older versions; history only grows "
        "at its end, so they need a new store");
  }

  const Path& store_;
  ImportRequest request_;
  std::unique_ptr<History> history_;
  BackfillProgress progress_;
  std::unique_ptr<Graph> graph_;
  RejectsFile rejects_{request_, store_, history_->paths_on_disk};
  std::vector<FileVersion> versions_;
};

}  // namespace

ImportResult backfill(const Path& store, const ImportRequest& request) {
  if (request.preview != nullptr || request.date || request.message ||
      std::ranges::count(request.files, "-", &ImportFile::path) > 0) {
    throw Error{ErrorKind::usage, "--git and --dated take no --dry-run, --date, --message or stdin",
                "each version brings its own time and message"};
  }
  return Backfill{store, request}.run();
}

}  // namespace omnigraph::importing
