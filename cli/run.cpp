#include "cli/run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "cli/complete.hpp"
#include "cli/parse.hpp"
#include "cli/signals.hpp"
#include "lib/format/documents.hpp"
#include "lib/text/passwords.hpp"
#include "omnigraph/error.hpp"
#include "store/connection/sqlite.hpp"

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

// Every user of the machine can read a command line with `ps`.
void hide_passwords(std::span<char*> argv) {
  for (char* argument : argv) {
    const std::span<char> room{argument, std::strlen(argument)};
    std::string hidden = without_passwords(argument);
    hidden.resize(room.size(), '\0');
    std::ranges::copy(hidden, room.begin());
  }
}

void dispatch(Context& context, std::vector<std::string> arguments) {
  if (!arguments.empty() && arguments[0] == complete_request) {
    print_completions(context, {arguments.begin() + 1, arguments.end()});
    return;
  }
  if (!arguments.empty() && arguments[0] == "help") arguments[0] = "--help";
  // A bad value may end the parsing before it has seen this flag.
  if (std::ranges::count(arguments, "--json") > 0) context.json_errors = true;
  parse_and_run(context, std::move(arguments));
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

// Whoever repeats a write that has happened writes twice.
Error with_what_stands(Error error, bool work_is_done, const std::optional<std::string>& commit) {
  if (work_is_done) error.hint = "the command has done its work, and only its output is lost";
  if (!commit) return error;
  // To a script, a busy error means that nothing has happened.
  if (error.kind == ErrorKind::busy) error.kind = ErrorKind::internal;
  return error.reworded(fmt::format("{}; commit {} stands", error.what(), *commit), error.hint);
}

int report(Context& context, Error error) {
  // Any message may quote an argument, and an address in the wrong place is still a secret.
  error = error.reworded(without_passwords(error.what()), error.hint);
  context.tell(std::string{"error: "} + error.what());
  for (const std::string& other : error.more) context.tell("error: " + other);
  for (const std::string& note : error.notes) context.tell(note);
  if (!error.hint.empty()) context.tell("hint: " + error.hint);
  for (const std::string& other : error.other_hints) context.tell("hint: " + other);
  const ErrorTraits& traits = traits_of(error.kind);
  if (context.discard_output() && context.json_errors && traits.has_body) {
    try {
      write_error(context.document(), error, true);
      context.end_document();
      context.out().flush();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): stderr has the error.
    }
  }
  return traits.exit_code;
}

}  // namespace

int run(int argc, char** argv, const Network* network) {
  hold_standard_streams();
  catch_signals();
  store::tune_sqlite_for_process();
  const std::vector<std::string> words{argv, argv + argc};
  hide_passwords({argv, words.size()});
  Context context{network, words};
  set_warning_handler([&context](const std::string& text) { context.tell("warning: " + text); });
  bool work_is_done = false;
  try {
    try {
      dispatch(context, {words.begin() + 1, words.end()});
      work_is_done = context.role == Role::writer;
      context.close();
      context.out().flush();
    } catch (const std::exception&) {
      context.close();
      context.end_pager();
      throw;
    }
    context.end_pager();
    return context.exit_code();
  } catch (const ClosedPipe&) {  // NOLINT(bugprone-empty-catch): it ends as the signal would.
  } catch (const std::exception&) {
    if (!activity::interrupt_requested())
      return report(context, with_what_stands(current_error(), work_is_done, context.committed));
  }
  if (const auto& commit = context.committed)
    warn(fmt::format("the output is cut short; commit {} stands", *commit));
  die_of_signal();
}

}  // namespace omnigraph::cli
