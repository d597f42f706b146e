#include "lib/import/read/input_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/import/read/array_lines.hpp"
#include "lib/import/read/convert.hpp"
#include "lib/import/read/csv.hpp"
#include "lib/import/read/encoding.hpp"
#include "lib/import/read/json/json_rows.hpp"
#include "lib/import/read/json/json_scanner.hpp"
#include "lib/import/read/json/object_rows.hpp"
#include "lib/import/read/table_list.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

constexpr int max_packings = 4;
constexpr std::string_view sqlite_start{"SQLite format 3\0", 16};

bool has_ending(const Path& name, std::initializer_list<std::string_view> endings) {
  return std::ranges::count(endings, lowered(name.extension().string())) > 0;
}

Path without_compression(const Path& name) {
  return has_ending(name, {".gz", ".zst", ".xz", ".bz2"}) ? Path{name}.replace_extension() : name;
}

TextKind kind_named_by(const Path& name) {
  if (has_ending(name, {".csv", ".tsv"})) return TextKind::csv;
  if (has_ending(name, {".json", ".geojson"})) return TextKind::json;
  return has_ending(name, {".jsonl", ".ndjson"}) ? TextKind::json_lines : TextKind::unnamed;
}

std::unique_ptr<RowSource> text_rows(const TableText& text, TextKind kind, const Layout& layout) {
  const int first = kind == TextKind::unnamed ? JsonScanner{text}.peek() : 0;
  const bool is_csv =
      kind == TextKind::csv || (kind == TextKind::unnamed && first != '{' && first != '[');
  return is_csv ? csv_rows(text, layout) : json_rows(text, kind, layout);
}

bool may_hold_several(const Path& name) {
  return has_ending(without_compression(name), {".xlsx", ".xlsm", ".sqlite", ".sqlite3", ".db"});
}

bool is_hidden(const Path& path) {
  return std::ranges::any_of(path, [](const Path& part) {
    const std::string& name = part.native();
    return (name.starts_with('.') && name != "." && name != "..") || name.starts_with("~$") ||
           name == "__MACOSX";
  });
}

/// Takes the layers off one input, until each part is a table.
class InputOpener {
 public:
  InputOpener(std::string name, const InputOptions& options)
      : options_{options},
        tables_{options.tables},
        files_{std::move(name), {}, TableText::Lines::are_files} {}

  /// `file` is a whole input, or is in a folder. `member` is as in `InputTable`.
  void open_outermost(const NamedBytes& file, const std::string& member) {
    if (options_.convert.empty()) {
      open(file, member, 0);
    } else {
      open({"", converted(file, options_.convert), file.shown}, member, 0);
    }
  }

  void open_in_folder(const NamedBytes& file) {
    if (takes(file.name, options_)) open_outermost(file, member_of(file.name));
  }

  std::vector<InputTable> finish() {
    if (files_.bytes.size() > 0) {
      const auto rows = [text = files_](const Layout& layout) {
        return object_rows(text, {JsonPlace::Rows::members, line_pieces(text, 0)}, "file", layout);
      };
      tables_.add({files_.name, "", rows}, files_.bytes);
    }
    return tables_.finish(files_.name);
  }

 private:
  // Whether to read the file at `path` of a folder or an archive.
  bool takes(const std::string& path, const InputOptions& options) {
    return is_table_name(path, options) &&
           (options.file_per_row || may_hold_several(path) || tables_.wants(member_of(path)));
  }

  [[nodiscard]] std::string member_of(const std::string& path) const {
    return options_.file_per_row ? path : without_compression(path).stem().string();
  }

  void open(const NamedBytes& file, const std::string& member, int packings) {
    if (options_.format.empty()) refuse_foreign_name(file);
    std::string scratch;
    if (file.bytes.read(0, sqlite_start.size(), scratch) == sqlite_start) {
      if (packings == 0) tables_.budget.add_packed(file.bytes.size());
      add_sql_tables(file, tables_);
      return;
    }
    Package package{file.bytes, file.shown, tables_.budget, packings == 0};
    if (package.kind() == Package::Kind::plain) {
      if (options_.file_per_row && !member.empty()) {
        add_row(file, member);
      } else if (member.empty() || !has_ending(file.name, {".db"})) {  // Not Thumbs.db.
        add_text(file, member);
      }
    } else if (packings += package.layers(); packings > max_packings) {
      throw over_limit("packings", max_packings, max_packings + 1,
                       fmt::format("{} is packed over and over; unpack it yourself", file.shown));
    } else if (package.kind() == Package::Kind::compressed) {
      StoredText content;
      package.each_member(
          [&](const auto&, const auto& bytes) { content = stored(bytes, file.shown); });
      open({without_compression(file.name).string(), content, file.shown}, member, packings);
    } else if (!add_sheets(package, member, tables_)) {
      open_members(package, packings);
    }
  }

  void open_members(Package& package, int packings) {
    InputOptions unconverted = options_;
    unconverted.convert.clear();
    package.each_member([&](const std::string& name, const ByteStream& bytes) {
      const std::string path = name.starts_with("./") ? name.substr(2) : name;
      if (!takes(path, unconverted)) return;
      const std::string shown = package.name() + "/" + path;
      open({path, stored(bytes, shown), shown}, member_of(path), packings);
    });
  }

  // One endless cell must not fill the disk before it is seen. Rows of CSV have line ends between
  // them, and those of JSON have quotes or brackets.
  static StoredText stored(const ByteStream& bytes, const std::string& name) {
    StoredText text;
    std::uint64_t run = 0;
    bool is_text = true;
    for (std::string_view part = bytes(); !part.empty(); part = bytes()) {
      if (text.size() == 0) is_text = part.substr(0, 512).find('\0') == std::string_view::npos;
      const bool has_end = std::ranges::any_of(std::string_view{"\n\"\r]"}, [&](char c) {
        return part.find(c) != std::string_view::npos;
      });
      run = has_end ? 0 : run + part.size();
      text.append(part);
      if (is_text && run > max_row_bytes)
        throw TableText{name, text}.row_too_long(text.size() - run, run);
    }
    return text;
  }

  [[nodiscard]] TableText text_of(const NamedBytes& file) const {
    if (file.bytes.size() == 0) {
      throw unreadable(fmt::format("{} is empty{}", file.shown,
                                   options_.convert.empty() ? "" : " after --convert"),
                       "a table with no rows is a header alone, or []");
    }
    TableText text = as_utf8({file.shown, file.bytes}, options_.encoding);
    refuse_foreign_text(text, !options_.format.empty());
    if (options_.format.empty() &&
        has_ending(file.name, {".xlsx", ".xlsm", ".zip", ".tar", ".sqlite"})) {
      throw unreadable(fmt::format("{} is not what its name says", file.shown),
                       "check the download, or give --input if it is CSV or JSON");
    }
    // Messages about the layout would only mislead.
    std::string scratch;
    const std::string_view start = first_bytes(text.bytes.read(0, 4100, scratch), 4096);
    if (start.substr(0, 8).find('\0') != std::string_view::npos) {
      throw unreadable(fmt::format("{} is not UTF-8 text", text.place(0)),
                       "name its encoding, such as --encoding utf-16le, or read it "
                       "with --convert COMMAND");
    }
    text.require_utf8(start);
    return text;
  }

  // A member's faults wait until its rows are asked for, where --table is offered as a way on.
  void add_text(const NamedBytes& file, const std::string& member) {
    TableText text;
    try {
      text = text_of(file);
    } catch (const Error& error) {
      if (member.empty() || error.kind != ErrorKind::bad_request) throw;
      const auto fail = [error](const Layout&) -> std::unique_ptr<RowSource> {
        throw Error{error};
      };
      tables_.add({file.shown, member, fail}, {});
      return;
    }
    const TextKind kind = kind_named_by(options_.format.empty() ? without_compression(file.name)
                                                                : Path{"input." + options_.format});
    const auto rows = [text, kind](const Layout& layout) { return text_rows(text, kind, layout); };
    tables_.add({file.shown, member, rows}, text.bytes);
  }

  void add_row(const NamedBytes& file, const std::string& path) {
    const TableText text = text_of(file);
    JsonScanner json{text};
    std::string line = json_string(path) + ':';
    const std::string_view value = json.raw_value();
    text.require_utf8(value);
    append_on_one_line(line, value);
    if (json.peek() != JsonScanner::end_of_text) throw json.invalid("text follows the row");
    file.bytes.require_unchanged();
    files_.bytes.append(line);
  }

  const InputOptions& options_;
  TableList tables_;
  TableText files_;  ///< For --file-per-row: a member of an object on each line.
};

NamedBytes file_at(const Path& path, std::string name) {
  const File file = open_input(path);
  const bool is_on_disk = path != "-" && file.is_regular();
  return {std::move(name), StoredText::of(file, path == "-" ? "stdin" : path.string()), "",
          is_on_disk ? path : Path{}};
}

}  // namespace

bool is_table_name(std::string_view path, const InputOptions& options) {
  if (is_hidden(path)) return false;
  const Path name = without_compression(Path{path}.filename());
  constexpr std::array<std::string_view, 6> prose{"readme",  "license",   "licence",
                                                  "copying", "changelog", "version"};
  const std::string stem = lowered(name.stem().string());
  const bool is_prose = has_ending(name, {"", ".txt", ".md"}) &&
                        std::ranges::count(prose, stem.substr(stem.rfind('.') + 1)) > 0;
  if (is_prose || name == "datapackage.json") return false;
  if (!options.convert.empty()) return true;
  if (options.file_per_row) return kind_named_by(name) == TextKind::json;
  return kind_named_by(name) != TextKind::unnamed || has_ending(name, {".txt", ".tab", ".psv"}) ||
         may_hold_several(name);
}

std::vector<InputTable> tables_in(const NamedBytes& file, const InputOptions& options) {
  NamedBytes named = file;
  if (named.shown.empty()) named.shown = file.name;
  InputOpener opener{named.shown, options};
  opener.open_outermost(named, "");
  return opener.finish();
}

std::vector<InputTable> tables_among(const std::string& name, const EachFile& files,
                                     const InputOptions& options) {
  InputOpener opener{name, options};
  files([&](NamedBytes file) {
    if (file.shown.empty()) file.shown = name + "/" + file.name;
    opener.open_in_folder(file);
  });
  return opener.finish();
}

std::vector<InputTable> tables_at(const std::string& path, const InputOptions& options) {
  namespace fs = std::filesystem;
  if (std::error_code unreadable; path == "-" || !fs::is_directory(path, unreadable))
    return tables_in(file_at(path, path == "-" ? "stdin" : path), options);
  std::vector<std::string> names;
  for (fs::recursive_directory_iterator entry{path}; entry != fs::end(entry); ++entry) {
    const std::string name = entry->path().lexically_relative(path).string();
    if (is_hidden(name)) entry.disable_recursion_pending();
    if (is_table_name(name, options) && entry->is_regular_file()) names.push_back(name);
  }
  std::ranges::sort(names);
  const auto each_file = [&](const auto& take) {
    for (const std::string& name : names) take(file_at(Path{path} / name, name));
  };
  return tables_among(path.substr(0, path.find_last_not_of('/') + 1), each_file, options);
}

}  // namespace omnigraph::importing
