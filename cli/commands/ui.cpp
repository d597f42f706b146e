#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "cli/commands/commands.hpp"
#include "cli/signals.hpp"
#include "lib/server/server.hpp"

namespace omnigraph::cli {
namespace {

// The shell leaves at once, and the browser outlives us in a session of its own.
void open_browser(std::string url) {
  std::string shell = "sh";
  std::string flag = "-c";
  std::string script = R"(exec </dev/null >/dev/null
    ${BROWSER:-xdg-open} "$0" 2>/dev/null || echo "warning: no browser opened; visit the URL above" >&2 &)";
  const std::array<char*, 5> argv{shell.data(), flag.data(), script.data(), url.data(), nullptr};
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t child = 0;
  if (::posix_spawn(&child, "/bin/sh", nullptr, &attributes, argv.data(), environ) == 0)
    ::waitpid(child, nullptr, 0);
  ::posix_spawnattr_destroy(&attributes);
}

}  // namespace

void declare_ui(Command& command, Context& context) {
  command.notes = {
      "Shows the store's history in a browser, until Ctrl-C. It only reads, and only this machine "
      "can reach it. The URL holds a random token; to keep bookmarks working from one run to the "
      "next, pass --port and set $OMNIGRAPH_UI_TOKEN.",
      {"ui", "ui --no-open --port 8765"}};
  auto& no_open = command.state<bool>();
  auto& port = command.state<std::uint64_t>();
  command.flag("--no-open", "Only print the URL", no_open);
  command.option("--port", "N", "The port on 127.0.0.1 (default: a free one)", port);
  context.accept_positional_address(command);

  command.action = [&] {
    const Network& network = context.network();
    if (port > UINT16_MAX) throw Error{ErrorKind::usage, "--port takes a number up to 65535"};
    ViewerSettings settings{
        .store = context.store_path(), .port = port, .token = environment("OMNIGRAPH_UI_TOKEN")};
    settings.on_listening = [&](const std::string& url) {
      announce_listening(context, url);
      if (!no_open) open_browser(url);
    };
    context.stop_progress();
    stop_gently_on_signal();
    network.serve_viewer(settings);
  };
}

}  // namespace omnigraph::cli
