#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "lib/consume/consumer.hpp"
#include "lib/format/writer.hpp"

/// The ready-made sinks. Each locks its position when it is made, and throws a busy error at once
/// if another consumer has it. docs/consumers.md describes what they write.
namespace omnigraph {

struct ExecOptions {
  std::string command;  ///< For `sh -c`.
  Path cursor_file;
  std::string branch{main_branch};  ///< Only for the handler's environment.
  Format format = Format::jsonl;
  std::optional<std::chrono::seconds> timeout;
  bool stdout_to_stderr = false;  ///< Keeps the handler's output out of the caller's own.
  std::uint64_t retries = 0;      ///< How often a failed handler is run again, after a pause.
  WriterOptions writer;           ///< The details of `format`, such as `raw`.
};

/// Runs a handler once per block that has changes or steps, with the block on its standard input.
[[nodiscard]] std::unique_ptr<Sink> make_exec_sink(ExecOptions options);

/// Adds numbered export files to `folder`, and lists them in its manifest.
[[nodiscard]] std::unique_ptr<Sink> make_folder_sink(const Path& folder);
/// The same in `jsonl` or in `rows`. The call above keeps to what the folder has, or takes `jsonl`.
[[nodiscard]] std::unique_ptr<Sink> make_folder_sink(const Path& folder, Format format);

struct ReplicaOptions {
  Filter filter;         ///< Its consumer's. It may choose types, and nothing finer.
  bool history = false;  ///< Also keeps every version of each entity. A replica remembers this.
  std::chrono::milliseconds patience = default_patience;
};

/// Keeps a table per type in the SQLite database `file`. `filter` is its consumer's, which must
/// start from a baseline.
[[nodiscard]] std::unique_ptr<Sink> make_replica_sink(
    const Path& file, const Filter& filter = {},
    std::chrono::milliseconds patience = default_patience);
[[nodiscard]] std::unique_ptr<Sink> make_sqlite_sink(const Path& file,
                                                     const ReplicaOptions& options);

}  // namespace omnigraph
