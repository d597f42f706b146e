#include "cli/context.hpp"

#include <fmt/format.h>

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"

namespace omnigraph::cli {
namespace {

constexpr const char* local_store = "graph.omni";

// It has nowhere to report a failure, and must work when no descriptor is left to open.
void write_stderr(std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(STDERR_FILENO, text.data(), text.size());
    pollfd room{STDERR_FILENO, POLLOUT, 0};
    if (count < 0 && (errno != EAGAIN || ::poll(&room, 1, -1) < 0)) return;
    if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace

Path path_of_address(const std::string& address) {
  const std::size_t scheme = address.find("://");
  if (address.empty())
    throw Error{ErrorKind::bad_request, "the store's address is empty", "name a file"};
  if (scheme == std::string::npos || scheme > address.find('/')) return address;
  if (!address.starts_with("file://")) {
    throw Error{
        ErrorKind::bad_request,
        fmt::format("'{}' is not a local file, and {}", address,
                    address.starts_with("http")
                        ? "a server is named with --server URL --graph ID"
                        : "object storage is not supported; run 'export' there and 'load' here")};
  }
  std::string_view path = std::string_view{address}.substr(scheme + 3);
  if (path.starts_with("localhost/")) path.remove_prefix(path.find('/'));
  return percent_decoded(path);
}

Context::Context(const Network* network, std::vector<std::string> arguments)
    : network_{network},
      arguments_{std::move(arguments)},
      stdout_{File::duplicate(STDOUT_FILENO, "standard output")},
      out_{[this](std::string_view bytes) { write_stdout(bytes); },
           stdout_.is_regular() ? Output::Pace::overlapped : Output::Pace::in_turn} {}

void Context::write_stdout(std::string_view bytes) {
  if (::isatty(STDOUT_FILENO) != 0) {
    stop_progress();
    if (std::exchange(pageable_, false) && !no_pager_ && !json_) pager_ = Pager::for_text(bytes);
  }
  pager_ ? pager_->write(bytes) : stdout_.write(bytes);
}

void Context::end_pager() {
  if (!pager_) return;
  const bool ran = std::exchange(pager_, nullptr)->finish();
  write_stderr(std::exchange(held_back_, {}));
  if (!ran) {
    throw Error{ErrorKind::internal, "the pager could not be run",
                "set $OMNIGRAPH_PAGER to one that can, or pass --no-pager"};
  }
}

void Context::declare_global_flags(Command& program) {
  const auto set_store = [this](const std::string& address) { set_address(address); };
  const auto set_server = [this](const std::string& url) {
    if (std::exchange(server_, url))
      throw Error{ErrorKind::usage, "two servers are named", "name one"};
  };
  program
      .option("--store", "STORE",
              "The store: a path or a file:// URI (default: $OMNIGRAPH_STORE, then ./graph.omni)",
              set_store)
      .repeatable();
  program.option("--server", "URL", "Read from this server instead, with $OMNIGRAPH_BEARER_TOKEN",
                 set_server);
  program.option("--graph", "ID", "The graph on that server", graph_id_);
  program.flag("--json", "Print one JSON document, also for an error but exit 2 and 75", json_);
  program.option("--as", "ACTOR", "Who a write is recorded as (default: $OMNIGRAPH_ACTOR)", actor_);
  program.choice("--color", "auto|always|never",
                 "Colour text (default: on a terminal, unless $NO_COLOR is set)", color_);
  program.option("--busy-timeout", "AGE", "How long a writer waits for its turn (default: 30s)",
                 [this](const std::string& text) { patience_ = parse_duration(text); });
  program.flag("--no-pager", "Print long text straight to the terminal", no_pager_);
  program.flag("--quiet", "Print no progress or notices", quiet_);
  program.flag("-h,--help", "Show help for the command");
  program.flag("-v,--version", "Show the release");

  const AtExit unlisted = program.inner_section(unlisted_heading);
  program.option("--uri", "STORE", "The same as --store", set_store).repeatable();
  program.option("--target", "PATH|URL",
                 "--server for an http(s):// address, and otherwise --store",
                 [=](const std::string& target) {
                   const bool url = target.starts_with("http://") || target.starts_with("https://");
                   url ? set_server(target) : set_store(target);
                 });
  program.flag("--yes", "Accepted for scripts; nothing ever prompts");
}

void Context::accept_positional_address(Command& command) {
  command.option("address", "STORE", "The store, in place of --store",
                 [this](const std::string& address) { set_address(address); });
}

std::vector<std::string> Context::addresses() const {
  if (!addresses_.empty()) return addresses_;
  if (const auto fallback = environment("OMNIGRAPH_STORE")) return {*fallback};
  if (local_default_ || std::filesystem::exists(local_store)) return {local_store};
  throw Error{
      ErrorKind::usage, "no store is named",
      "pass --store PATH or set OMNIGRAPH_STORE; 'omnigraph import FILE' makes ./graph.omni"};
}

std::string Context::address() const {
  const std::vector<std::string> all = addresses();
  if (all.size() > 1)
    throw Error{ErrorKind::usage,
                fmt::format("two stores are named: '{}' and '{}'", all[0], all[1]), "name one"};
  return all[0];
}

std::string Context::graph_flags() const {
  if (!server_) return "--store " + shell_word(address());
  return fmt::format("--server {} --graph {}", shell_word(*server_),
                     shell_word(graph_id_.value_or("")));
}

Path Context::store_path() const {
  if (server_ || graph_id_) {
    throw Error{ErrorKind::usage,
                "this command needs a local store, and takes no --server or --graph",
                "a server answers 'commit list|show|changes', 'log', 'diff', 'branch "
                "diff|merge-base' and 'changes poll|baseline|consume'"};
  }
  return path_of_address(address());
}

Graph& Context::graph() {
  if (!graph_) graph_.emplace(store_path(), patience_);
  return *graph_;
}

FeedSource& Context::source(RemoteValues values) {
  if (source_) return *source_;
  if (!server_ && !graph_id_) return *(source_ = std::make_unique<LocalSource>(graph()));
  if (!server_ || !graph_id_ || !addresses_.empty()) {
    throw Error{ErrorKind::usage, "name either a store, or both a server and a graph",
                "pass --store PATH, or --server URL --graph ID"};
  }
  source_ =
      network().connect({*server_, *graph_id_, environment("OMNIGRAPH_BEARER_TOKEN"), values});
  return *source_;
}

const Network& Context::network() const {
  // HTTP and TLS double the start-up time, so they live in a program of their own.
  if (network_ == nullptr) hand_over("omnigraph-http");
  return *network_;
}

void Context::hand_over(const char* program) const {
  const Path helper = std::filesystem::read_symlink("/proc/self/exe").replace_filename(program);
  std::vector<std::string> words = arguments_;
  ::execv(helper.c_str(), c_strings(words).data());
  throw io_error("run", "'" + helper.string() + "'");
}

void Context::close() {
  source_.reset();
  graph_.reset();
  stop_progress();
}

std::optional<std::string> Context::actor() const {
  if (actor_ == "")
    throw Error{ErrorKind::usage, "--as names no actor", "give a name, or leave the flag out"};
  return actor_ ? actor_ : environment("OMNIGRAPH_ACTOR");
}

void Context::refuse_json(std::string_view command) const {
  if (json_) throw Error{ErrorKind::usage, fmt::format("'{}' takes no --json", command)};
}

Style Context::style() const {
  const bool terminal = ::isatty(STDOUT_FILENO) != 0;
  const bool suits = terminal && !environment("NO_COLOR") && environment("TERM") != "dumb";
  Style style{terminal, color_ == "always" || (color_ == "auto" && suits)};
  if (const auto columns = parse_count(environment("COLUMNS").value_or("")).value_or(0);
      columns > 0) {
    style.width = columns;
  } else if (terminal) {
    style.width = terminal_width();
  }
  return style;
}

void Context::sync_stdout() const {
  if (stdout_.is_regular()) stdout_.sync();
}

JsonOut& Context::document() {
  return document_ ? *document_ : document_.emplace(out_, JsonOut::Layout::indented).begin_object();
}

void Context::end_document() {
  if (document_) document_->end_object().end_line();
  document_.reset();
}

bool Context::discard_output() {
  document_.reset();
  out_.discard();
  return !out_.started();
}

void Context::print(std::string_view line) {
  out_ << printable(line) << '\n';
}

bool Context::chatty() const {
  return !quiet_ && ::isatty(STDERR_FILENO) != 0;
}

void Context::notice(std::string_view line) {
  if (chatty()) tell(line);
}

void Context::tell(std::string_view line) {
  stop_progress();
  const std::string text = printable(line) + "\n";
  if (pager_) {
    held_back_ += text;
  } else {
    write_stderr(text);
  }
}

void Context::start_progress() {
  if (chatty()) progress_.emplace(show_progress);
}

}  // namespace omnigraph::cli
