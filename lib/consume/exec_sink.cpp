#include <fmt/format.h>
#include <unistd.h>

#include <deque>

#include "lib/consume/handler.hpp"
#include "lib/cursor/bookmark.hpp"
#include "lib/format/documents.hpp"
#include "lib/io/at_exit.hpp"
#include "lib/io/backoff.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/consume.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

std::string hint_for(std::string_view command) {
  std::string hint = "the position is just before it, so the next run delivers it again";
  if (command.find('|') == std::string_view::npos) return hint;
  return hint +
         "; a pipeline fails if any part does, such as a grep that finds nothing or a writer that "
         "head cuts off, unless the command begins with 'set +o pipefail;'";
}

// Installs a block's steps as a file, for as long as the result lives.
AtExit lend_steps(const Path& path, const std::vector<SchemaStep>& steps, mode_t mode) {
  if (steps.empty()) return AtExit{[] {}};
  DurableFile file{path, mode};
  JsonOut json{file.out(), JsonOut::Layout::compact};
  write_steps(json, steps);
  json.end_line();
  file.install();
  return AtExit{[path] { ::unlink(path.c_str()); }};
}

/// Spools each block whole, and runs the handlers at `commit`, when the source is no longer read.
class ExecSink final : public CursorFileSink {
 public:
  explicit ExecSink(ExecOptions options)
      : CursorFileSink{options.cursor_file, options.file_mode}, options_{std::move(options)} {
    options_.cursor_file = resolve_destination(options_.cursor_file);
    options_.writer.steps = Steps::omitted;
  }

  void begin_block(const Block& block) override {
    block_ = block;
    // A snapshot and a step are news even without a change.
    if (block.snapshot || !block.schema_changes.empty()) open_spool();
  }

  void change(const Change& change) override {
    if (!writer_) open_spool();
    writer_->change(change);
  }

  void end_block() override {
    if (!writer_) return;
    writer_->end_block();
    writer_->finish({});
    writer_.reset();
    out_.flush();
  }

  void commit(const std::string& cursor) override {
    // From the cursor, so that it is the same for a store and for its server.
    const auto mark = decode_if_ours(cursor);
    const std::string graph_id = mark ? fmt::format("{:016x}", mark->graph) : "";
    for (; !spools_.empty(); spools_.pop_front()) {
      // Only a source without a cursor per block sends several. An earlier cursor loses nothing.
      run(spools_.front(), spools_.size() == 1 ? cursor : position().value_or(""), graph_id);
    }
    CursorFileSink::commit(cursor);
  }

  void abort() noexcept override {
    writer_.reset();
    out_.discard();
    spools_.clear();
  }

 private:
  struct Spool {
    File file;
    Block block;
  };

  void open_spool() {
    spools_.push_back({File::scratch(), block_});
    writer_ = make_writer(out_, options_.writer);
    writer_->begin_block(block_);
  }

  void run(const Spool& spool, const std::string& cursor, const std::string& graph_id) const {
    const Block& block = spool.block;
    const std::string commit_id = block.cause.value_or(Commit{}).id;
    // Its name is fixed, so that the next run finds what a killed one left.
    const std::string steps_file = with_suffix(options_.cursor_file, ".schema-changes.json");
    Backoff backoff;
    for (std::uint64_t retries = 0;; ++retries) {
      const AtExit lent = lend_steps(steps_file, block.schema_changes, options_.file_mode);
      const auto failure =
          run_handler(options_, spool.file,
                      {{"OMNIGRAPH_EVENT", block.snapshot ? "baseline" : "changes"},
                       {"OMNIGRAPH_GRAPH_ID", graph_id},
                       {"OMNIGRAPH_COMMIT_ID", commit_id},
                       {"OMNIGRAPH_BRANCH", options_.branch},
                       {"OMNIGRAPH_CURSOR", cursor},
                       {"OMNIGRAPH_SCHEMA_CHANGES",
                        block.schema_changes.empty() ? std::nullopt : std::optional{steps_file}}});
      if (!failure) return;
      const std::string message = fmt::format("the handler {} on {}commit '{}'", *failure,
                                              block.snapshot ? "the baseline at " : "", commit_id);
      if (retries < options_.retries) {
        warn(fmt::format("{}; retry {} of {} in {}s", message, retries + 1, options_.retries,
                         backoff.seconds()));
        if (backoff.wait()) continue;
      }
      throw Error{ErrorKind::handler_failed,
                  message,
                  hint_for(options_.command),
                  {.graph_commit_id = commit_id}};
    }
  }

  ExecOptions options_;
  Block block_;
  std::deque<Spool> spools_;
  Output out_{[this](std::string_view bytes) { spools_.back().file.write(bytes); }};
  std::unique_ptr<ChangeWriter> writer_;
};

}  // namespace

std::unique_ptr<Sink> make_exec_sink(ExecOptions options) {
  // An unset shell variable must not acknowledge every block unseen.
  if (trimmed(options.command).empty()) {
    throw Error{ErrorKind::usage, "the handler's command is empty", "give --exec a shell command"};
  }
  return std::make_unique<ExecSink>(std::move(options));
}

}  // namespace omnigraph
