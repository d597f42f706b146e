#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "lib/consume/consumer.hpp"
#include "lib/format/writer.hpp"
#include "lib/io/durable_file.hpp"

/// The ready-made sinks. Each locks its position when it is made, and throws a busy error at once
/// if another consumer has it. docs/consumers.md describes what they write. Give each the
/// `file_mode()` of its source, and no new file is more open than the store.
namespace omnigraph {

struct ExecOptions {
  std::string command;  ///< For bash in its POSIX mode, with `pipefail`.
  Path cursor_file;
  std::string branch{main_branch};  ///< Only for the handler's environment.
  WriterOptions writer{.format = Format::jsonl};
  std::optional<std::chrono::seconds> timeout;
  bool stdout_to_stderr = false;  ///< Keeps the handler's output out of the caller's own.
  std::uint64_t retries = 0;      ///< How often a failed handler is run again, after a pause.
  mode_t file_mode = open_file_mode;
};

/// Runs a handler once per block that has changes or steps, with the block on its standard input.
[[nodiscard]] std::unique_ptr<Sink> make_exec_sink(ExecOptions options);

struct FolderOptions {
  std::optional<Format> format;  ///< `jsonl` or `rows`. By default the folder's own, or `jsonl`.
  mode_t file_mode = open_file_mode;
};

/// Adds numbered export files to `folder`, and lists them in its manifest.
[[nodiscard]] std::unique_ptr<Sink> make_folder_sink(const Path& folder,
                                                     const FolderOptions& options = {});

struct ReplicaOptions {
  Filter filter;         ///< Its consumer's. It may choose types, and nothing finer.
  bool history = false;  ///< Also keeps every version of each entity. A replica remembers this.
  std::chrono::milliseconds patience = default_patience;
  /// After a rewrite, history may be rebuilt though the store has reclaimed some of its versions.
  bool allow_data_loss = false;
  mode_t file_mode = open_file_mode;
};

/// Keeps a table per type in the SQLite database `file`. Its consumer must start from a baseline.
[[nodiscard]] std::unique_ptr<Sink> make_sqlite_sink(const Path& file,
                                                     const ReplicaOptions& options = {});

}  // namespace omnigraph
