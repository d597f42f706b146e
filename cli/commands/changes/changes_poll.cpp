#include <utility>

#include "cli/commands/commands.hpp"
#include "cli/signals.hpp"
#include "lib/feed/follow.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/value/watched_sink.hpp"
#include "omnigraph/consume.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::cli {
namespace {

struct PollFlags {
  PollRequest request;
  FormatFlag format;
  std::optional<Path> cursor_out;
  bool follow = false;
};

// For a format of single changes, which has no place for them.
void warn_of_renames(Context& context, const Block& block) {
  for (const Rename& rename : block.renamed_types) {
    if (!has_step_for(block, rename))
      context.tell(fmt::format("warning: type '{}' is renamed to '{}'", rename.from, rename.to));
  }
}

// Empty if there is no such file yet.
std::string cursor_to_resume(const Path& file) {
  try {
    return read_cursor_file(file).value_or("");
  } catch (Error& error) {
    if (error.kind == ErrorKind::rejected_position) error.hint = "restore it, or give a --start";
    throw;
  }
}

void run_poll(Context& context, const Command& command, const PollFlags& flags) {
  WriterOptions options = flags.format.resolve(context);
  options.many_blocks = true;
  const Format format = options.format;
  if (flags.follow && (format == Format::json || format == Format::html)) {
    throw Error{ErrorKind::usage, "--follow never ends a JSON or HTML document",
                "use --format jsonl"};
  }
  // What a pager has taken, the user may never have seen.
  if (flags.follow || flags.cursor_out) context.allow_pager(false);
  FeedSource& source = context.source();
  std::optional<LockedPath> cursor_file;
  if (flags.cursor_out) {
    source.protect_own_files(*flags.cursor_out);
    cursor_file.emplace(checked_cursor_path(*flags.cursor_out), context.patience());
  }
  PollRequest request = flags.request;
  std::string saved;
  if (cursor_file && !command.given("--start") && !command.given("--cursor"))
    saved = cursor_to_resume(cursor_file->path());
  if (!saved.empty()) request.start = Start::at_cursor(saved);
  const auto flush_and_save = [&](const std::string& cursor) {
    // Flush first: a saved cursor must never be ahead of the output.
    context.out().flush();
    if (!cursor_file || std::exchange(saved, cursor) == cursor) return;
    context.sync_stdout();
    install_file(cursor_file->path(), cursor + "\n", source.file_mode());
  };
  if (flags.follow) {
    stop_gently_on_signal();
    context.stop_progress();
  }

  const auto writer = make_writer(context.out(), options);
  std::uint64_t blocks = 0;
  WatchedSink watcher{*writer, [&](const Block& block) {
                        ++blocks;
                        if (!traits_of(format).whole_blocks) warn_of_renames(context, block);
                      }};
  if (flags.follow) request.keep_waiting = [] { return !activity::stop_requested(); };
  PollResult result;
  std::uint64_t printed_before = 0;
  const auto round = [&](std::chrono::milliseconds wait) {
    printed_before = blocks;
    request.wait = wait;
    result = source.poll(request, watcher);
    const std::uint64_t most = flags.request.max_commits.value_or(UINT64_MAX);
    if (!flags.follow || blocks >= most) return false;
    request.start = Start::at_cursor(result.cursor.value_or(""));
    if (request.max_commits) request.max_commits = most - blocks;
    flush_and_save(request.start.value);
    return true;
  };
  // A store's files may be replaced just as they are read. What has printed nothing can be
  // repeated.
  follow_feed(round, [&] { return flags.follow && result.cursor && blocks == printed_before; });
  writer->finish({.cursor = result.cursor, .caught_up = result.caught_up});
  flush_and_save(result.cursor.value_or(""));
  if (!result.stopped_by) return;
  const bool crossable = yields_to_schema_changes(*result.stopped_by, request.scope.filter);
  context.tell(fmt::format("warning: the poll stopped early: {}{}", result.stopped_by->what(),
                           crossable ? std::string{"; "} + schema_changes_hint : ""));
}

}  // namespace

void declare_changes_poll(Command& command, Context& context) {
  command.notes = {
      "Prints one block per commit of a branch, oldest first, and then a cursor to resume from. "
      "With --cursor-out, each run goes on where the last one ended. A cursor holds no cleanup "
      "back, as 'changes consume' does.",
      {"changes poll --start beginning --json",
       "changes poll --format jsonl --cursor-out feed.cursor",
       "changes poll --cursor \"$(cat feed.cursor)\""},
      {3, 5, 6, 75}};
  auto& flags = command.state<PollFlags>();
  PollRequest& request = flags.request;
  command.option("--start", "now|beginning|after:COMMIT",
                 "Where to begin (default: at --cursor-out, or else now)",
                 [&](const std::string& text) { request.start = Start::parse(text); });
  command
      .option("--cursor", "CURSOR",
              "Resume after this cursor, which needs the same branch and filters",
              [&](const std::string& cursor) { request.start = Start::at_cursor(cursor); })
      .excludes("--start");
  command.option("--cursor-out", "FILE", "Resume from this file, and save the new cursor in it",
                 flags.cursor_out);
  command.flag("--follow", "Keep printing new commits until interrupted", flags.follow);
  command.option("--max-commits", "N", "Stop after this many commits", request.max_commits);
  branch_flag(command, request.scope.branch);
  flags.format.declare(command, "pretty|text|json|jsonl|csv|rows|debezium|markdown|html");
  change_flags(command, request.scope.filter);
  principal_flag(command, request.scope.filter.principal);
  limit_flag(command, request.paging);

  command.action = [&] {
    try {
      run_poll(context, command, flags);
    } catch (Error& error) {
      point_to_baseline(error, context, request.scope, true);
      throw;
    }
  };
}

}  // namespace omnigraph::cli
