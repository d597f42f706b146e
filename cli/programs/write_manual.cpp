// Writes the man pages from the command tree. Usage: write-manual DIR

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "cli/context.hpp"
#include "cli/help.hpp"

namespace omnigraph::cli {
namespace {

constexpr const char* program_sections = R"(.SH ENVIRONMENT
.TP
.B OMNIGRAPH_STORE
The store, unless the command line names one.
Without either, it is \fI./graph.omni\fR.
.TP
.B OMNIGRAPH_ACTOR
The default of \fB\-\-as\fR.
.TP
.B OMNIGRAPH_BEARER_TOKEN
The token that \fB\-\-server\fR sends.
.TP
.B OMNIGRAPH_HTTP_TIMEOUT
How long a server may be silent; 30s by default.
.TP
.B SSL_CERT_FILE, SSL_CERT_DIR, http_proxy, https_proxy, no_proxy
Whom \fB\-\-server\fR trusts and goes through, as for \fBcurl\fR(1).
.TP
.B OMNIGRAPH_PAGER, PAGER
The shell command that shows long text on a terminal; \fBless \-FRX\fR by default, and none if it is empty.
.TP
.B NO_COLOR
Turns colour off.
.TP
.B TMPDIR
Where large sorts spill.
.SH FILES
A store is one file.
Beside it stay \fISTORE\fB\-wal\fR, \fISTORE\fB\-shm\fR and \fISTORE\fB.lock\fR.
A copy of the store alone is whole while the \fB\-wal\fR file is empty;
\fBomnigraph backup\fR is safe at any time.
)";

std::string roff(std::string_view text) {
  static const std::map<char, std::string> escapes{{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"},
                                                   {'"', "\\(dq"}, {'~', "\\(ti"}, {'^', "\\(ha"}};
  std::string out = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) out += escapes.contains(c) ? escapes.at(c) : std::string{c};
  return out;
}

std::string page_name(const CommandTree& info) {
  std::string name = invocation_of(info);
  std::ranges::replace(name, ' ', '-');
  return name;
}

std::string entry(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(text));
}

std::string page_for(const CommandTree& info) {
  const bool program = info.path.empty();
  std::string page = fmt::format(
      ".TH \"{0}\" 1 \"\" \"omnigraph {1}\" \"omnigraph manual\"\n.nh\n.ad l\n.SH NAME\n{0} \\- "
      "{2}\n.SH SYNOPSIS\n\\fB{3}\\fR\n",
      roff(page_name(info)), release_version(), roff(info.summary), roff(synopsis_of(info)));
  page += ".SH DESCRIPTION\n" + roff(info.notes.about) + "\n";
  if (program) {
    page += ".SH COMMANDS\n";
    for (const CommandTree* leaf : leaves_of(info))
      page += entry(page_name(*leaf) + "(1)", leaf->summary);
  }
  page += program ? ".SH GLOBAL OPTIONS\n"
                  : ".SH OPTIONS\nThe global options are in \\fBomnigraph\\fR(1).\n";
  for (const auto& [heading, options] : option_groups(info)) {
    if (!options.front()->heading.empty()) page += ".SS " + roff(heading) + "\n";
    for (const Option* option : options)
      page += entry(spelling_of(*option), description_of(*option));
  }
  page += ".SH EXAMPLES\n";
  if (!program) page += "These use \\fI./graph.omni\\fR.\n";
  for (const std::string& example : info.notes.examples)
    page += fmt::format(".IP $ 2\nomnigraph {}\n", roff(example));
  page += ".SH EXIT STATUS\n";
  for (const auto& [code, meaning] : exit_codes_of(info))
    page += entry(std::to_string(code), meaning);
  return page + (program ? program_sections : ".SH SEE ALSO\n\\fBomnigraph\\fR(1)\n");
}

void write_manual(const Path& folder) {
  Context context{nullptr, {}};
  const CommandTree program{command_table().front(), context};
  std::vector<const CommandTree*> pages = leaves_of(program);
  pages.push_back(&program);
  for (const CommandTree* info : pages)
    File{folder / (page_name(*info) + ".1"), O_WRONLY | O_CREAT | O_TRUNC}.write(page_for(*info));
}

}  // namespace
}  // namespace omnigraph::cli

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::invalid_argument{"usage: write-manual DIR"};
    omnigraph::cli::write_manual(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
