#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "lib/feed/source.hpp"
#include "lib/format/json_out.hpp"
#include "lib/format/writer.hpp"
#include "lib/http/settings.hpp"

namespace omnigraph::cli {

/// The entry points into HTTP, which only omnigraph-http links.
struct Network {
  std::unique_ptr<FeedSource> (*connect)(const ClientSettings&);
  void (*serve)(const ServerSettings&);
};

/// A variable's value, unless it is unset or empty.
[[nodiscard]] std::optional<std::string> environment(const char* name);

/// The file that a path or a file:// URI names.
[[nodiscard]] Path path_of_address(const std::string& address);

/// What every command shares: the global flags, the graph and the standard streams.
class Context {
 public:
  /// With no `network`, a command that needs one hands over to omnigraph-http with `argv`.
  Context(const Network* network, char** argv);

  void declare_global_flags(Command& program);
  /// Lets the store's address also stand as the command's last argument.
  void accept_positional_address(Command& command);

  void set_address(const std::string& address) { addresses_.push_back(address); }
  /// Those on the command line, or else $OMNIGRAPH_STORE. Throws if there is none.
  [[nodiscard]] std::vector<std::string> addresses() const;
  /// The one address, as typed.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] bool names_a_graph() const { return !addresses_.empty() || server_ || graph_id_; }
  /// The flags that name this graph, for a command in a hint.
  [[nodiscard]] std::string graph_flags() const;

  [[nodiscard]] Graph& graph();
  /// The local graph, or the one that --server names.
  [[nodiscard]] FeedSource& source(Values values = Values::as_sent);
  [[nodiscard]] const Network& network() const;
  /// Lets go of the store. The last process to do so leaves a file that is whole on its own.
  void close();

  [[nodiscard]] std::optional<std::string> actor() const;
  [[nodiscard]] std::chrono::milliseconds patience() const { return patience_; }
  [[nodiscard]] bool json() const { return json_; }
  void expect_json_errors() { json_errors_ = true; }
  [[nodiscard]] bool json_errors() const { return json_errors_; }
  void refuse_json(std::string_view command) const;
  [[nodiscard]] Style style() const;

  [[nodiscard]] Output& out() { return out_; }
  /// Syncs standard output if it is a file.
  void sync_stdout() const;
  /// Prints the one JSON document that `write` makes.
  void print_json(const std::function<void(JsonOut&)>& write);
  /// Prints one line of text, with any control characters escaped.
  void print(std::string_view line);

  /// For a person at a terminal only, so that cron mails nothing after a good run.
  void notice(std::string_view line);
  /// Always printed.
  void tell(std::string_view line);
  void start_progress();
  void stop_progress() { progress_.reset(); }

  /// For an answer such as "the check failed", which is no error.
  void set_exit(ErrorKind kind) { exit_code_ = traits_of(kind).exit_code; }
  [[nodiscard]] int exit_code() const { return exit_code_; }

 private:
  [[nodiscard]] bool chatty() const;

  const Network* network_;
  char** argv_;
  std::vector<std::string> addresses_;
  std::optional<std::string> server_;
  std::optional<std::string> graph_id_;
  std::optional<std::string> actor_;
  std::string color_ = "auto";
  std::chrono::milliseconds patience_ = default_patience;
  bool json_ = false;
  bool json_errors_ = false;
  bool quiet_ = false;
  bool yes_ = false;
  int exit_code_ = 0;

  File stdout_;
  Output out_;
  std::optional<ProgressLine> progress_;
  std::optional<Graph> graph_;
  std::unique_ptr<FeedSource> source_;
};

}  // namespace omnigraph::cli
