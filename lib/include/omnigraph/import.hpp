#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "omnigraph/write.hpp"

namespace omnigraph::importing {

/// How an input opens into tables. No type keeps any of it.
struct InputOptions {
  std::string format;               ///< --input: csv, json or jsonl.
  std::string encoding;             ///< --encoding
  std::string convert;              ///< --convert: a shell command.
  std::vector<std::string> tables;  ///< --sheet and --table: the only ones to take.
  bool file_per_row = false;
};

}  // namespace omnigraph::importing

/// Reads files of tables into the types of a graph. docs/import.md has the rules.
namespace omnigraph {

/// Where the versions of a backfill come from.
enum class Versions : std::uint8_t { none, git, dated };

/// How far an import may alter a type whose columns differ from the file's.
enum class Drift : std::uint8_t {
  fail,
  add,     ///< New columns, and I64 to F64.
  follow,  ///< Also dropped and renamed columns, and values that need String or Json.
};

enum class OnDuplicate : std::uint8_t { reject, first, last };

/// The flags that a type keeps as notes, each with its arguments as the command line spells them.
enum class Setting : std::uint8_t {
  delimiter,
  skip,
  header,
  records,
  flatten,
  omit,
  null,
  date_order,
  decimal_mark,
  column,
  src,
  dst,
  skip_last,
  quote,
  escape,
  label,
  guessed,  ///< No flag: `key`, if the import chose the type's key.
};
using Settings = std::map<Setting, std::vector<std::string>>;

struct ImportFile {
  std::string path;  ///< "-" is standard input.
  std::optional<std::string> type;
};

struct ImportRequest : LoadOptions {
  std::vector<ImportFile> files;
  std::optional<std::string> edge;  ///< Names an edge type.
  std::vector<std::string> key;
  bool no_key = false;
  /// For new types, by name: the key that several versions have shown, or none if it is empty.
  std::map<std::string, std::vector<std::string>> guessed_keys;
  /// Makes a commit of each version of the files, from the last that an earlier import took.
  Versions versions = Versions::none;
  bool merge = false;  ///< Nothing is deleted.
  /// A file whose type the store lacks makes it, even if it is not named.
  bool makes_types = false;

  importing::InputOptions input;
  Settings settings;  ///< Each replaces what the type has kept.

  /// The files are one version of several, so a flag may name a column or a file that they lack.
  /// A file of one line, such as a server's error, then makes no new type.
  bool lenient = false;
  std::optional<Drift> drift;
  std::map<std::string, std::string> renames;  ///< From a property's name to a column's.
  bool pad = false;
  OnDuplicate on_duplicate = OnDuplicate::reject;
  std::optional<DeleteLimit> max_skips;  ///< Of a backfill's versions.
  std::chrono::milliseconds patience = default_patience;
  /// Of a backfill: told how many versions are done, and of how many.
  std::function<void(std::size_t, std::size_t)> on_version;
};

struct ImportResult {
  struct Imported {
    std::string name;
    std::uint64_t rows = 0;  ///< The rejected ones included.
    std::uint64_t rejected = 0;
    Counts counts;
    std::uint64_t forgotten = 0;  ///< Rows that were left out, as `rewrite --forget` asked.
  };

  std::optional<Commit> commit;  ///< The last one. Absent for a dry run, or if none was needed.
  std::vector<SchemaStep> schema_changes;
  std::vector<std::string> new_types;  ///< Their declarations.
  /// What was decided about a new type's file and its key, in words.
  std::vector<std::string> decisions;
  std::vector<Imported> types;
  bool branch_created = false;
  std::uint64_t versions_taken = 0;  ///< Of a backfill.
  std::uint64_t versions_skipped = 0;
};

/// Makes the files the content of their types, in one commit, even if nothing differs. A missing
/// store is made. If it throws, there is no new store, no schema step and no commit; but of a
/// backfill, the versions before the failing one stand.
ImportResult import_files(const Path& store, const ImportRequest& request);

}  // namespace omnigraph
