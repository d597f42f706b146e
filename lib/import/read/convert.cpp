#include "lib/import/read/convert.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <array>

#include "lib/import/read/child_process.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {
namespace {

struct ForeignKind {
  std::string_view endings;  ///< Each between spaces.
  std::string_view start;    ///< Of its bytes; empty if none tells.
  std::string_view kind;
  std::string_view hint;
};

constexpr std::string_view markup_hint =
    "check that the download gave the data, and no error page; XML is read with --convert "
    "'xq-python .'";

constexpr std::array<ForeignKind, 11> foreign_kinds{{
    {" .yaml .yml ", "---\n", "YAML", "read it with --convert 'yq .'"},
    {" .toml ", "", "TOML", "read it with --convert 'tomlq .'"},
    {" .xml .rss .atom .kml .gpx .rdf ", "<?xml", "XML", "read it with --convert 'xq-python .'"},
    {" .html .htm ", "<", "an HTML page or XML", markup_hint},
    {" .parquet ", "PAR1\x15", "a Parquet file",
     R"(read it with --convert "duckdb -c \"COPY (FROM read_parquet('/dev/stdin')) )"
     R"(TO '/dev/stdout' (FORMAT json)\"")"},
    {" .xls .xlsb .ods .numbers ", "\xD0\xCF\x11\xE0",
     "a workbook that is not .xlsx, or has a password",
     "save it as .xlsx, as 'soffice --convert-to xlsx FILE' does; .xls is also read with "
     "--convert 'in2csv -f xls'"},
    {" .pdf .doc .docx .md .rtf ", "%PDF-", "a document",
     "check that the download gave the data; --convert COMMAND reads what a command makes of it"},
    {" .arrow .feather .avro .orc .dbf .shp .dta .sav .rds .sql .duckdb ", "",
     "not a kind of file that is read",
     "--convert COMMAND gives it to a command that prints CSV or JSON"},
    {"", "```", "a block of Markdown", "remove the lines of ``` around the data"},
    {" .7z .rar ", "7z\xBC\xAF", "an archive that is not zip or tar",
     "unpack it, and import the folder"},
    {"", "version https://git-lfs", "a Git LFS pointer",
     "fetch the file itself with 'git lfs pull'"},
}};

Error foreign(const std::string& name, const ForeignKind& kind,
              std::vector<std::string> other_hints = {}) {
  return unreadable(fmt::format("{} is {}", name, kind.kind), kind.hint, std::move(other_hints));
}

}  // namespace

StoredText converted(const NamedBytes& file, const std::string& command) {
  // A file and no pipe, since formats such as Parquet are read from their end.
  const File input = File::scratch();
  file.bytes.copy_to(input);
  file.bytes.require_unchanged();
  input.rewind();
  ChildProcess child{{"/bin/sh", "-c", command}, input};
  StoredText text = StoredText::of(child.output(), file.shown);
  const int status = child.wait();
  activity::throw_if_interrupted();
  if (status == 0) return text;
  // The shell has these codes for a command that it could not run, or that was killed. That says
  // nothing against the file.
  const bool ran = WIFEXITED(status) && WEXITSTATUS(status) < 126;
  throw Error{ran ? ErrorKind::bad_request : ErrorKind::internal,
              fmt::format("--convert {} failed on {}, with {} {}", shell_word(command), file.shown,
                          WIFEXITED(status) ? "exit code" : "signal",
                          WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status)),
              "nothing was written; the command gets the file on stdin, and prints CSV or JSON"};
}

void refuse_foreign_name(const NamedBytes& file) {
  const std::string ending = lowered(Path{file.name}.extension().string());
  for (const ForeignKind& kind : foreign_kinds) {
    if (ending.empty() || kind.endings.find(" " + ending + " ") == std::string_view::npos) continue;
    throw foreign(file.shown, kind, {"if its name is wrong, say what it is with --input"});
  }
}

void refuse_foreign_text(const TableText& text, bool has_input_flag) {
  std::string scratch;
  const std::string_view start = trimmed(without_mark(text.bytes.read(0, 4096, scratch)));
  for (const ForeignKind& kind : foreign_kinds) {
    if (kind.start.empty() || !start.starts_with(kind.start)) continue;
    const bool is_page = start.starts_with("<!") || lowered(start.substr(0, 5)) == "<html";
    const bool may_be_csv = kind.start == "---\n" || (kind.start == "<" && !is_page);
    if (!may_be_csv) throw foreign(text.name, kind);
    if (has_input_flag) return;
    throw foreign(text.name, kind, {"if it is CSV, give --input csv"});
  }
}

}  // namespace omnigraph::importing
