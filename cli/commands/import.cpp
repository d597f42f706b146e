#include "lib/import/import.hpp"

#include "cli/commands/commands.hpp"
#include "cli/commands/load_flags.hpp"
#include "lib/format/documents.hpp"
#include "lib/import/plan/names.hpp"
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

void declare_targets(Command& command, ImportFlags& flags) {
  ImportRequest& request = flags.request;
  command
      .option("files", "FILE", "CSV, TSV, JSON or JSON Lines; - is stdin; TYPE=FILE names the type",
              flags.files)
      .required();
  command.flag("--git", "Replay the file's history in git, a commit for each version",
               request.is_history);
  command.option("--type", "TYPE", "The type (default: from the file's name)", flags.type);
  command.option("--key", "COLUMN", "A new type's key (default: id, or the first column)",
                 request.key);
  command.flag("--no-key", "Give a new type no key, and match whole rows", request.no_key);
  command.option("--edge", "TYPE", "The rows are edges of this type", request.edge);
}

void declare_kept_flags(Command& command, Settings& settings) {
  const auto kept = [&](const char* name, const char* value, const char* help, Setting setting) {
    return command.option(name, value, help, [&settings, setting](const std::string& argument) {
      settings[setting].push_back(argument);
    });
  };
  kept("--src", "COLUMN:TYPE", "Where an edge begins (kept)", Setting::src);
  kept("--dst", "COLUMN:TYPE", "Where an edge ends (kept)", Setting::dst);
  kept("--delimiter", "CHARACTER", "The separator, or 'tab' (kept; default: found for each file)",
       Setting::delimiter);
  kept("--skip", "N", "The lines above the header (kept; default: title lines)", Setting::skip);
  kept("--header", "A,B,C", "The columns of a file that has no header (kept)", Setting::header);
  kept("--records", "A.B", "The array that holds the rows of a JSON object (kept)",
       Setting::records);
  kept("--flatten", "KEY", "Make this object's keys columns (kept)", Setting::flatten).repeatable();
  kept("--omit", "COLUMN", "Leave this column out (kept)", Setting::omit).repeatable();
  kept("--null", "WORD", "Read this word as null (kept)", Setting::null).repeatable();
  kept("--column", "NAME:TYPE", "Declare a column's type (kept)", Setting::column).repeatable();
  kept("--date-order", "dmy|mdy", "How to read 01/02/2026 (kept)", Setting::date_order);
  kept("--decimal-mark", "point|comma", "How to read 1,234 and 1.234 (kept)",
       Setting::decimal_mark);
}

void declare_policies(Command& command, ImportRequest& request) {
  command.choice("--input", "csv|json|jsonl", "The format (default: by name or first character)",
                 [&](const std::string& word) {
                   request.format = word == "csv"    ? ImportFormat::csv
                                    : word == "json" ? ImportFormat::json
                                                     : ImportFormat::jsonl;
                 });
  command.option("--encoding", "NAME", "The text's encoding, such as windows-1252 (default: UTF-8)",
                 request.encoding);
  command.choice("--mode", "overwrite|merge", "With merge, nothing is deleted (default: overwrite)",
                 [&](const std::string& word) { request.merge = word == "merge"; });
  command.choice(
      "--drift", "fail|add|follow", "How far changed columns may alter the type (default: add)",
      [&](const std::string& word) {
        request.drift = word == "fail" ? Drift::fail : word == "add" ? Drift::add : Drift::follow;
      });
  command
      .option("--rename", "OLD=NEW", "The property OLD is now the column NEW",
              [&](const std::string& text) {
                const std::size_t sign = text.find('=');
                if (sign == std::string::npos)
                  throw Error{ErrorKind::usage, "--rename takes OLD=NEW"};
                request.renames[text.substr(0, sign)] = text.substr(sign + 1);
              })
      .repeatable();
  command.flag("--pad", "Fill rows that have too few cells with null", request.pad);
  command.choice("--on-duplicate", "first|last", "Which of the rows with one key to take",
                 [&](const std::string& word) {
                   request.on_duplicate = word == "first" ? OnDuplicate::first : OnDuplicate::last;
                 });
  load_flags(command, request);
}

void write_imported(JsonOut& json, const ImportRequest& request, const ImportResult& result) {
  write_steps(json.begin_object().key("schema_changes"), result.schema_changes);
  json.key("types").begin_array();
  for (const auto& [name, rows, rejected, counts] : result.types) {
    json.begin_object().field("name", name).field("rows", rows).field("rejected", rejected);
    json.field("insert", counts.inserts).field("update", counts.updates);
    json.field("delete", counts.deletes).end_object();
  }
  json.end_array();
  if (request.is_history)
    json.field("versions_taken", result.versions_taken)
        .field("versions_skipped", result.versions_skipped);
  write_receipt(json, result.commit);
}

void print_imported(Context& context, const ImportRequest& request, const ImportResult& result) {
  for (const std::string& declaration : result.new_types) {
    for (const std::string& line : split(declaration, '\n')) context.print(line);
  }
  for (const SchemaStep& step : result.schema_changes) {
    if (step.action != SchemaStep::Action::add_type) context.print("schema: " + step.text);
  }
  for (const auto& [name, rows, rejected, counts] : result.types) {
    context.out() << fmt::format("{}: {}{}, {}\n", name, counted(rows, "row"),
                                 rejected > 0 ? fmt::format(", {} rejected", rejected) : "",
                                 context.style().summary(counts));
  }
  if (request.is_history) {
    context.print(fmt::format("took {}, skipped {}", counted(result.versions_taken, "version"),
                              result.versions_skipped));
  }
  if (result.branch_created)
    context.print(
        fmt::format("branch {} created from {}", request.branch, request.from.value_or("")));
  print_receipt(context, result.commit);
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
    for (const std::string& declaration : result.new_types) {
      for (const std::string& line : split(declaration, '\n')) context.tell(line);
    }
    return;
  }
  run();
  if (context.json()) {
    context.print_json([&](JsonOut& json) { write_imported(json, request, result); });
  } else {
    print_imported(context, request, result);
  }
}

}  // namespace

void declare_import(Command& command, Context& context) {
  command.notes = {
      "Makes each file the whole content of a type, in one commit that holds what differs. A "
      "missing "
      "store or type is made, with types of columns that change no value. Where a file can be read "
      "in "
      "two ways, it keeps the text or names the flag that decides. The type remembers the flags "
      "that "
      "are marked as kept.",
      {"import shops.csv --store shops.omni",
       "import Shops=shops-tuesday.csv --store shops.omni --drift follow --rejects rejects.jsonl"},
      {4, 7, 75}};
  auto& flags = command.state<ImportFlags>();
  declare_targets(command, flags);
  declare_kept_flags(command, flags.request.settings);
  declare_policies(command, flags.request);
  flags.dry_run.declare(command, nullptr);
  command.action = [&] { run_import(context, flags); };
}

}  // namespace omnigraph::cli
