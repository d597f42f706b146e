#pragma once

#include <fmt/format.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/network.hpp"
#include "cli/pager.hpp"
#include "cli/progress_line.hpp"
#include "lib/client/client.hpp"
#include "lib/io/process.hpp"
#include "omnigraph/feed.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph::cli {

/// The file that a path or a file:// URI names.
[[nodiscard]] Path path_of_address(const std::string& address);

/// What every command shares: the global flags, the graph and the standard streams.
class Context {
 public:
  /// With no `network`, a command that needs one hands over to omnigraph-http with `arguments`.
  Context(const Network* network, std::vector<std::string> arguments);

  void declare_global_flags(Command& program);
  /// Lets the store's address also stand as the command's last argument.
  void accept_positional_address(Command& command);

  void set_address(const std::string& address) { addresses_.push_back(address); }
  /// Makes ./graph.omni the store if nothing names one, whether or not it exists.
  void default_to_local_store() { local_default_ = true; }
  /// Those on the command line, or else $OMNIGRAPH_STORE, or else ./graph.omni if it
  /// exists. Throws if there is none.
  [[nodiscard]] std::vector<std::string> addresses() const;
  /// The one address, as typed.
  [[nodiscard]] std::string address() const;
  /// The flags that name this graph, for a command in a hint.
  [[nodiscard]] std::string graph_flags() const;

  /// The local store, which need not exist. Throws if a server is named.
  [[nodiscard]] Path store_path() const;
  [[nodiscard]] Graph& graph();
  /// Null unless the command has opened a local store.
  [[nodiscard]] Graph* opened_graph() { return graph_ ? &*graph_ : nullptr; }
  /// The local graph, or the one that --server names.
  [[nodiscard]] FeedSource& source(RemoteValues values = RemoteValues::as_sent);
  [[nodiscard]] const Network& network() const;
  /// Runs the same command line as `program`, which is in this one's directory.
  [[noreturn]] void hand_over(const char* program) const;
  /// Lets go of the store. The last process to do so leaves a file that is whole on its own.
  void close();

  [[nodiscard]] std::optional<std::string> actor() const;
  [[nodiscard]] std::chrono::milliseconds patience() const { return patience_; }
  [[nodiscard]] bool json() const { return json_; }
  void refuse_json(std::string_view command) const;
  [[nodiscard]] Style style() const;

  [[nodiscard]] Output& out() { return out_; }
  /// Whether long output on a terminal goes through the pager. It counts until the first flush.
  void allow_pager(bool allowed) { pageable_ = allowed; }
  /// Waits until the user has left the pager, if one runs, and prints what `tell` held back.
  void end_pager();
  /// Syncs standard output if it is a file.
  void sync_stdout() const;
  /// Takes the members of the one object that --json prints. It is closed when the command ends.
  JsonOut& document();
  void end_document();
  /// Forgets what has not been printed yet. Returns whether that was all of the output.
  bool discard_output();
  /// Prints one line of text, with any control characters escaped.
  void print(std::string_view line);
  template <class... Args>
    requires(sizeof...(Args) > 0)
  void print(fmt::format_string<Args...> pattern, Args&&... args) {
    print(std::string_view{fmt::format(pattern, std::forward<Args>(args)...)});
  }

  /// For a person at a terminal only, so that cron mails nothing after a good run.
  void notice(std::string_view line);
  /// Always printed, though only after the pager.
  void tell(std::string_view line);
  void start_progress();
  void stop_progress() { progress_.reset(); }

  /// For an answer such as "the check failed", which is no error.
  void set_exit(ErrorKind kind) { exit_code_ = traits_of(kind).exit_code; }
  [[nodiscard]] int exit_code() const { return exit_code_; }

  // What the report of a failure goes by.
  Role role = Role::writer;
  bool json_errors = false;
  std::optional<std::string> committed;  ///< The id of the commit that this process has made.

 private:
  [[nodiscard]] bool chatty() const;
  void write_stdout(std::string_view bytes);

  const Network* network_;
  std::vector<std::string> arguments_;  ///< The whole command line.
  std::vector<std::string> addresses_;
  std::optional<std::string> server_;
  std::optional<std::string> graph_id_;
  std::optional<std::string> actor_;
  std::string color_ = "auto";
  std::chrono::milliseconds patience_ = default_patience;
  bool json_ = false;
  bool quiet_ = false;
  bool local_default_ = false;
  bool no_pager_ = false;
  bool pageable_ = false;
  int exit_code_ = 0;

  File stdout_;
  std::unique_ptr<Pager> pager_;
  std::string held_back_;  ///< For stderr, which the pager would draw over.
  Output out_;
  std::optional<JsonOut> document_;
  std::optional<std::jthread> progress_;
  std::optional<Graph> graph_;
  std::unique_ptr<FeedSource> source_;
};

}  // namespace omnigraph::cli
