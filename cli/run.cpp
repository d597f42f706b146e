#include "cli/run.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/complete.hpp"
#include "cli/signals.hpp"
#include "cli/tree.hpp"
#include "lib/format/documents.hpp"
#include "store/base/activity.hpp"
#include "store/sqlite.hpp"

namespace omnigraph::cli {
namespace {

// A closed standard stream would lend its number to the next file, which would then get our output.
// Each is held by a descriptor that fails in the stream's own direction.
void hold_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0)
      ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void dispatch(Context& context, std::vector<std::string> arguments) {
  Tree tree{context};
  if (!arguments.empty() && arguments[0] == complete_request) {
    print_completions(context, tree.describe(), {arguments.begin() + 1, arguments.end()});
    return;
  }
  if (!arguments.empty() && arguments[0] == "help") arguments[0] = "--help";
  // A bad value may end the parsing before it has seen this flag.
  if (std::ranges::count(arguments, "--json") > 0) context.expect_json_errors();
  const auto action = tree.parse(arguments);
  context.start_progress();
  action();
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::internal, "out of memory", "raise the memory limit, or split the input"};
  } catch (const std::filesystem::filesystem_error& error) {
    return {ErrorKind::internal,
            fmt::format("cannot use '{}': {}", error.path1().string(), error.code().message())};
  } catch (const std::exception& error) {
    return {ErrorKind::internal, error.what()};
  }
}

int report(Context& context, const Error& error) {
  context.tell(std::string{"error: "} + error.what());
  for (const std::string& other : error.more) context.tell("error: " + other);
  if (!error.hint.empty()) context.tell("hint: " + error.hint);
  const ErrorTraits& traits = traits_of(error.kind);
  context.out().discard();
  if (context.json_errors() && traits.has_body && !context.out().started()) {
    try {
      context.print_json([&](JsonOut& json) { write_error(json, error, true); });
      context.out().flush();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
                                       // Stderr has the error.
    }
  }
  return traits.exit_code;
}

}  // namespace

int run(int argc, char** argv, const Network* network) {
  hold_standard_streams();
  catch_signals();
  store::tune_sqlite_for_process();
  Context context{network, argv};
  try {
    dispatch(context, {argv + 1, argv + argc});
    context.close();
    context.out().flush();
    return context.exit_code();
  } catch (const ClosedPipe&) {
    context.close();
  } catch (const std::exception&) {
    context.close();
    if (!activity::interrupt_requested()) return report(context, current_error());
  }
  die_of_signal();
}

}  // namespace omnigraph::cli
