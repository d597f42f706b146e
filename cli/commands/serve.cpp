#include "cli/commands/commands.hpp"
#include "cli/signals.hpp"
#include "lib/io/input.hpp"
#include "lib/server/server.hpp"

namespace omnigraph::cli {
namespace {

void add_store(ServerSettings& settings, const std::string& argument) {
  const std::size_t equals = argument.find('=');
  const bool named = equals < argument.find('/');
  const Path path = path_of_address(named ? argument.substr(equals + 1) : argument);
  const std::string id =
      named ? argument.substr(0, equals)
            : (path.extension() == ".omni" ? path.stem() : path.filename()).string();
  if (id.empty() || !settings.stores.try_emplace(id, path).second) {
    throw Error{ErrorKind::usage, fmt::format("the graph id '{}' is empty or taken", id),
                "name each store as --store ID=PATH"};
  }
}

void read_tokens(ServerSettings& settings) {
  if (const auto file = environment("OMNIGRAPH_SERVER_BEARER_TOKENS_FILE")) {
    settings.tokens_json = read_file(*file, "tokens_bytes");
  } else {
    settings.tokens_json = environment("OMNIGRAPH_SERVER_BEARER_TOKENS_JSON");
  }
  settings.default_token = environment("OMNIGRAPH_SERVER_BEARER_TOKEN");
}

}  // namespace

void declare_serve(Command& command, Context& context) {
  command.notes = {
      "Offers the reading side of each --store [ID=]PATH over HTTP until SIGTERM; ID defaults to "
      "the file's name less .omni. Tokens come from $OMNIGRAPH_SERVER_BEARER_TOKENS_FILE, "
      "$OMNIGRAPH_SERVER_BEARER_TOKENS_JSON or $OMNIGRAPH_SERVER_BEARER_TOKEN. Without a policy "
      "every token may read, and none may take a "
      "baseline.",
      {"serve --bind 127.0.0.1:0 --unauthenticated"}};
  auto& settings = command.state<ServerSettings>();
  auto& policy = command.state<std::optional<std::string>>();
  command.option("--bind", "HOST:PORT",
                 "Where to listen; port 0 picks a free one (default: 127.0.0.1:8080)",
                 settings.bind);
  command.option("--policy", "FILE", "The rules on who may read and export", policy);
  command.flag("--unauthenticated",
               "With no tokens: let everyone read everything, also in a browser",
               settings.unauthenticated);

  command.action = [&] {
    const Network& network = context.network();
    for (const std::string& argument : context.addresses()) add_store(settings, argument);
    read_tokens(settings);
    if (policy) settings.policy_json = read_file(*policy, "policy_bytes");
    settings.on_listening = [&](const std::string& url) { announce_listening(context, url); };
    context.stop_progress();
    stop_gently_on_signal();
    network.serve(settings);
  };
}

}  // namespace omnigraph::cli
