#include "omnigraph/import.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/importing/import_flags.hpp"
#include "lib/format/documents.hpp"
#include "lib/import/targets.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::cli {
namespace {

struct ImportFlags {
  ImportRequest request;
  std::vector<std::string> files;
  std::optional<std::string> type;
  DryRun dry_run;
};

// A file that is really called so wins over NAME=FILE.
ImportFile file_of(const std::string& argument, const std::optional<std::string>& type) {
  const std::size_t sign = argument.find('=');
  if (sign == std::string::npos || std::filesystem::exists(argument)) return {argument, type};
  const std::string name = argument.substr(0, sign);
  const std::string path = argument.substr(sign + 1);
  if (importing::is_type_name(name) || path == "-" || std::filesystem::exists(path))
    return {path, name};
  return {argument, type};
}

void write_imported(JsonOut& json, const ImportRequest& request, const ImportResult& result) {
  write_steps(json.key("schema_changes"), result.schema_changes);
  json.key("types").begin_array();
  for (const ImportResult::Imported& type : result.types) {
    json.begin_object().field("name", type.name).field("rows", type.rows);
    write_counts(json.field("rejected", type.rejected), type.counts);
    if (type.forgotten > 0) json.field("forgotten", type.forgotten);
    json.end_object();
  }
  json.end_array();
  if (request.versions != Versions::none)
    json.field("versions_taken", result.versions_taken)
        .field("versions_skipped", result.versions_skipped);
}

// What the import has made and decided, a line at a time.
std::vector<std::string> news_of(const ImportResult& result) {
  std::vector<std::string> lines;
  for (const std::string& declaration : result.new_types)
    std::ranges::move(split(declaration, '\n'), std::back_inserter(lines));
  lines.insert(lines.end(), result.decisions.begin(), result.decisions.end());
  return lines;
}

void print_imported(Context& context, const ImportRequest& request, const ImportResult& result) {
  for (const std::string& line : news_of(result)) context.print(line);
  for (const SchemaStep& step : result.schema_changes) {
    if (step.action != SchemaStep::Action::add_type) context.print("schema: " + step.text());
  }
  for (const ImportResult::Imported& type : result.types) {
    context.out() << fmt::format(
        "{}: {}{}{}, {}\n", type.name, counted(type.rows, "row"),
        type.rejected > 0 ? fmt::format(", {} rejected", type.rejected) : "",
        type.forgotten > 0 ? fmt::format(", {} forgotten", type.forgotten) : "",
        context.style().summary(type.counts));
  }
  if (request.versions != Versions::none)
    context.print("took {}, skipped {}", counted(result.versions_taken, "version"),
                  result.versions_skipped);
}

void run_import(Context& context, ImportFlags& flags) {
  ImportRequest& request = flags.request;
  for (const std::string& argument : flags.files)
    request.files.push_back(file_of(argument, flags.type));
  request.actor = context.actor();
  request.patience = context.patience();
  request.on_version = [](std::size_t done, std::size_t all) {
    show_stage(fmt::format("version {} of {}", done + 1, all));
  };
  context.default_to_local_store();
  const Path store = context.store_path();
  ImportResult result;
  const auto run = [&] {
    request.preview_filter.schema_changes = SchemaChanges::all;
    result = import_files(store, request);
  };
  if (flags.dry_run.preview(context, request, run)) {
    for (const std::string& line : news_of(result)) context.tell(line);
    return;
  }
  run();
  if (context.json()) {
    write_imported(context.document(), request, result);
  } else {
    print_imported(context, request, result);
  }
  print_load_receipt(context, request, result.branch_created, result.commit);
}

}  // namespace

void declare_import(Command& command, Context& context) {
  command.notes = {
      "Makes each table the whole content of a type, in one commit that holds what differs. A "
      "missing store or type is made, with a key and types of columns that change no value. Where "
      "a file can be read in two ways, it keeps the text or names the flag that decides. The type "
      "remembers the flags that are marked so.",
      {"import shops.csv --store shops.omni",
       "import Shops=shops-tuesday.csv --store shops.omni --drift follow --rejects rejects.jsonl"},
      {4, 7, 75}};
  auto& flags = command.state<ImportFlags>();
  ImportRequest& request = flags.request;
  command
      .option(
          "files", "FILE",
          "A table, workbook, archive, database or folder; - is stdin; TYPE=FILE names the type",
          flags.files)
      .required();
  command.option("--type", "TYPE", "The type (default: from the file's name)", flags.type);
  command.flag("--git", "Replay the files' history in git, a commit for each version",
               [&] { request.versions = Versions::git; });
  command
      .flag("--dated", "Take the files as versions, by the dates in their names",
            [&] { request.versions = Versions::dated; })
      .excludes("--git");
  command.choice(
      "--drift", "fail|add|follow", "How far a changed file may alter the type (default: add)",
      [&](const std::string& word) {
        request.drift = word == "fail" ? Drift::fail : word == "add" ? Drift::add : Drift::follow;
      });
  reading_flags(command, request);
  command.section("Edges");
  command.option("--edge", "TYPE", "The rows are edges of this type", request.edge);
  kept_flag(command, request, Setting::src, "COLUMN:TYPE", "Where an edge begins");
  kept_flag(command, request, Setting::dst, "COLUMN:TYPE", "Where an edge ends");
  command.section("What is committed");
  command.choice("--mode", "overwrite|merge", "With merge, nothing is deleted (default: overwrite)",
                 [&](const std::string& word) { request.merge = word == "merge"; });
  rename_flag(command, request);
  count_or_share_flag(command, "--max-skips",
                      "With --git or --dated: fail if more versions are skipped (default: 25%)",
                      "skipped versions", request.max_skips);
  load_flags(command, request);
  flags.dry_run.declare(command);
  command.action = [&] { run_import(context, flags); };
}

}  // namespace omnigraph::cli
