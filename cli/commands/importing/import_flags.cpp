#include "cli/commands/importing/import_flags.hpp"

#include "lib/import/kept_flags.hpp"

namespace omnigraph::cli {
namespace {

void column_flags(Command& command, ImportRequest& request) {
  const AtExit section = command.inner_section("Columns and values");
  command.flag("--no-key", "Give a new type no key, and match whole rows", request.no_key);
  kept_flag(command, request, Setting::label, "COLUMN", "The column that is shown beside an id");
  kept_flag(command, request, Setting::omit, "COLUMN", "Leave this column out").repeatable();
  kept_flag(command, request, Setting::column, "NAME:TYPE", "Declare a column's type").repeatable();
  kept_flag(command, request, Setting::null, "WORD", "Read this word as null").repeatable();
  kept_flag(command, request, Setting::date_order, "dmy|mdy", "How to read 01/02/2026");
  kept_flag(command, request, Setting::decimal_mark, "point|comma", "How to read 1,234 and 1.234");
  command.choice("--on-duplicate", "first|last", "Which of the rows with one key to take",
                 [&](const std::string& word) {
                   request.on_duplicate = word == "first" ? OnDuplicate::first : OnDuplicate::last;
                 });
}

void file_flags(Command& command, ImportRequest& request) {
  const AtExit section = command.inner_section("Reading the file");
  importing::InputOptions& input = request.input;
  command.choice("--input", "csv|json|jsonl", "The format (default: by name or first character)",
                 input.format);
  command.option("--encoding", "NAME", "The text's encoding, such as windows-1252 (default: UTF-8)",
                 input.encoding);
  command.option("--convert", "COMMAND", "A command that turns the file into CSV or JSON",
                 input.convert);
  command.option("--sheet", "NAME", "Take only this sheet of a workbook", input.tables);
  command.option("--table", "NAME", "Take only this table of a database, archive or folder",
                 input.tables);
  command.flag("--file-per-row", "Each JSON file of a folder is one row", input.file_per_row);
  kept_flag(command, request, Setting::delimiter, "CHARACTER", "The separator, or 'tab'");
  kept_flag(command, request, Setting::quote, "CHARACTER", "The quote, or 'none'");
  kept_flag(command, request, Setting::escape, "CHARACTER",
            "What makes the next character plain text");
  kept_flag(command, request, Setting::skip, "N", "The lines above the header");
  kept_flag(command, request, Setting::skip_last, "N", "The lines below the last row");
  kept_flag(command, request, Setting::header, "A,B,C",
            "Names for a file with no header; or 'first' or 'none'");
  kept_flag(command, request, Setting::records, "A.B", "Where a JSON document has its rows");
  kept_flag(command, request, Setting::flatten, "KEY", "Make this object's keys columns")
      .repeatable();
  command.flag("--pad", "Fill rows that have too few cells with null", request.pad);
}

}  // namespace

Option& kept_flag(Command& command, ImportRequest& request, Setting setting, const char* value,
                  const std::string& help) {
  return command.option(importing::flag_of(setting), value, help + " (an import keeps it)",
                        [&settings = request.settings, setting](const std::string& argument) {
                          settings[setting].push_back(argument);
                        });
}

void rename_flag(Command& command, ImportRequest& request) {
  command
      .option("--rename", "OLD=NEW", "The property OLD is now the column NEW",
              [&](const std::string& text) {
                const std::size_t sign = text.find('=');
                if (sign == std::string::npos)
                  throw Error{ErrorKind::usage, "--rename takes OLD=NEW"};
                request.renames[text.substr(0, sign)] = text.substr(sign + 1);
              })
      .repeatable();
}

void reading_flags(Command& command, ImportRequest& request) {
  command.option("--key", "COLUMN", "The column that tells rows apart (default: guessed)",
                 request.key);
  column_flags(command, request);
  file_flags(command, request);
}

}  // namespace omnigraph::cli
