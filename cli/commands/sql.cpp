#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/help.hpp"
#include "lib/format/grid.hpp"
#include "lib/io/input.hpp"
#include "lib/sql/sql.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::cli {
namespace {

void print_tables(Context& context, const std::string& branch) {
  const std::vector<SqlTable> tables = list_sql_tables(context.graph(), branch);
  const Style style = context.style();
  for (const auto& [name, columns] : tables) {
    context.out() << style.paint(Style::Ink::bold, printable(name_in_sql(name))) << '\n';
    context.out() << hanging("", 2, printable(joined(vector_of(columns, name_in_sql), ", ")),
                             style.width);
  }
  const std::string first = name_in_sql(tables.front().name);
  const std::string changes = tables[tables.size() - 2].name;
  context.print("");
  context.print("Examples:");
  for (const std::string& query :
       {fmt::format("SELECT * FROM {} LIMIT 10", first),
        fmt::format("SELECT count(*) FROM {}('HEAD~1')", first),
        fmt::format("SELECT property, count(*) FROM {} WHERE op = 'update' GROUP BY 1", changes)}) {
    const bool needs_care = query.find_first_of("\"$`\\!") != std::string::npos;
    context.print("  omnigraph sql " + (needs_care ? shell_word(query) : '"' + query + '"'));
  }
}

void add_parameter(SqlRequest& request, const std::string& argument) {
  const std::size_t equals = argument.find('=');
  const std::size_t start = argument.find_first_of(":@$") == 0 ? 1 : 0;
  if (equals == std::string::npos || equals == start ||
      !request.parameters
           .emplace(argument.substr(start, equals - start), argument.substr(equals + 1))
           .second) {
    throw Error{ErrorKind::usage,
                fmt::format("--param takes NAME=VALUE, once for each name, not '{}'", argument)};
  }
}

}  // namespace

void declare_sql(Command& command, Context& context) {
  command.notes = {
      "Runs one query in SQLite's SQL on the store in place. A type is a table: Shop is its head, "
      "Shop('COMMIT') its past, and Shop_history has every version. The table changes has a row "
      "for each changed property, and commits one for each commit. With no query, it reads one "
      "from standard input, or on a terminal lists the tables.",
      {"sql 'SELECT property, count(*) FROM changes GROUP BY 1'",
       "sql \"SELECT name FROM Shop EXCEPT SELECT name FROM Shop('HEAD~1')\"",
       "sql 'SELECT * FROM Shop_history WHERE name = :name' --param name=bakery"},
      {6, 7}};
  struct Flags {
    SqlRequest request;
    std::optional<std::string> query;
    std::optional<std::string> format;
    WriterOptions options;
    bool exit_code = false;
  };
  auto& flags = command.state<Flags>();
  command.option("query", "QUERY", "The query; - is standard input", flags.query);
  command
      .option("--param", "NAME=VALUE", "The value of :NAME in the query",
              [&](const std::string& argument) { add_parameter(flags.request, argument); })
      .repeatable();
  branch_flag(command, flags.request.branch);
  command.flag("--exit-code", "Exit with 7 if there is any row", flags.exit_code);
  command.section("Output");
  command.choice("--format", "text|csv|rows|markdown|json",
                 "How to print (default: text on a terminal, else csv)", flags.format);
  command.flag("--full", "Cut no value to fit", flags.options.full);
  command.flag("--raw", "With csv: no guard against spreadsheet formulas", flags.options.raw);

  command.action = [&] {
    if (!flags.query && ::isatty(STDIN_FILENO) != 0)
      return print_tables(context, flags.request.branch);
    WriterOptions& options = flags.options;
    options.style = context.style();
    options.format =
        format_named(choose_format(context, flags.format, options.style.terminal ? "text" : "csv"));
    Graph& graph = context.graph();
    const std::string query = flags.query.value_or("-");
    flags.request.query = query == "-" ? read_file("-", "query_bytes") : query;

    const auto writer = make_grid_writer(context.out(), options);
    const SqlResult result = run_sql(graph, flags.request, *writer);
    context.out().flush();
    for (const std::string& warning : result.warnings) warn(warning);
    if (flags.exit_code && result.rows > 0) context.set_exit(ErrorKind::check_failed);
  };
}

}  // namespace omnigraph::cli
