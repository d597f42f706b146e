#include <fmt/core.h>

#include <deque>

#include "lib/consume/cursor_file.hpp"
#include "lib/consume/handler.hpp"
#include "lib/consume/sinks.hpp"
#include "lib/text/words.hpp"

namespace omnigraph {
namespace {

/// Spools each block whole, and runs the handlers at `commit`, when the source is no longer read.
class ExecSink final : public CursorFileSink {
 public:
  explicit ExecSink(ExecOptions options)
      : CursorFileSink{options.cursor_file}, options_{std::move(options)} {}

  void begin_block(const Block& block) override {
    block_ = block;
    // Even an empty snapshot is news.
    if (block.snapshot) open_spool();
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
    for (; !spools_.empty(); spools_.pop_front()) {
      // Only a source without a cursor per block sends several. An earlier cursor loses nothing.
      run(spools_.front(), spools_.size() == 1 ? cursor : position().value_or(""));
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
    std::string commit_id;
    bool snapshot;
  };

  void open_spool() {
    spools_.push_back({File::scratch(), block_.cause.value_or(Commit{}).id, block_.snapshot});
    writer_ = make_writer(out_, {.format = options_.format});
    writer_->begin_block(block_);
  }

  void run(const Spool& spool, const std::string& cursor) const {
    const auto failure = run_handler({options_.command,
                                      spool.file,
                                      {{"OMNIGRAPH_EVENT", spool.snapshot ? "baseline" : "changes"},
                                       {"OMNIGRAPH_COMMIT_ID", spool.commit_id},
                                       {"OMNIGRAPH_BRANCH", options_.branch},
                                       {"OMNIGRAPH_CURSOR", cursor}},
                                      options_.timeout,
                                      options_.stdout_to_stderr});
    if (!failure) return;
    throw Error{ErrorKind::handler_failed,
                fmt::format("the handler {} on {}commit '{}'", *failure,
                            spool.snapshot ? "the baseline at " : "", spool.commit_id),
                "the position is just before it, so the next run delivers it again"};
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
