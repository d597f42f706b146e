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
};

/// Runs a handler once per block that has changes, with the block on its standard input.
[[nodiscard]] std::unique_ptr<Sink> make_exec_sink(ExecOptions options);

/// Adds numbered export files to `folder`, and lists them in its manifest.
[[nodiscard]] std::unique_ptr<Sink> make_folder_sink(const Path& folder);

/// Keeps a table per type in the SQLite database `file`. `filter` is its consumer's, which must
/// start from a baseline.
[[nodiscard]] std::unique_ptr<Sink> make_replica_sink(
    const Path& file, const Filter& filter = {},
    std::chrono::milliseconds patience = default_patience);

}  // namespace omnigraph
