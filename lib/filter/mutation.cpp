#include "lib/filter/mutation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/schema/parser.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"

namespace omnigraph {
namespace {

std::vector<Assignment> parse_assignments(Scanner& in) {
  std::vector<Assignment> assignments;
  in.expect("{");
  do {
    Name name = parse_name(in);
    in.expect(":");
    assignments.push_back({std::move(name), parse_operand(in)});
    in.accept(",");
  } while (!in.accept("}"));
  return assignments;
}

MutationStatement parse_statement(Scanner& in) {
  MutationStatement statement;
  if (in.accept_keyword("update")) {
    statement.op = Op::update;
  } else if (in.accept_keyword("delete")) {
    statement.op = Op::remove;
  } else if (!in.accept_keyword("insert")) {
    throw in.expected("'insert', 'update' or 'delete'");
  }
  statement.offset = in.offset();
  statement.type_name = in.type_name();
  if (statement.op == Op::update && !in.accept_keyword("set")) throw in.expected("'set'");
  if (statement.op != Op::remove) statement.assignments = parse_assignments(in);
  if (statement.op == Op::insert) return statement;
  if (!in.accept_keyword("where")) throw in.expected("'where'");
  statement.condition = parse_expression(in);
  return statement;
}

std::vector<Property> parse_parameters(Scanner& in) {
  std::vector<Property> parameters;
  std::set<std::string> names;
  in.expect("(");
  while (!in.accept(")")) {
    if (!parameters.empty()) in.expect(",");
    Property parameter{.offset = in.offset()};
    in.expect("$");
    parameter.name = in.name("a parameter's name");
    if (!names.insert(parameter.name).second) {
      throw in.error_at(parameter.offset, fmt::format("${} is declared twice", parameter.name));
    }
    in.expect(":");
    parameter.type = parse_value_type(in);
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

MutationQuery parse_query(Scanner& in) {
  if (!in.accept_keyword("query")) throw in.expected("'query'");
  MutationQuery query{.name = in.name("the query's name"), .parameters = parse_parameters(in)};
  while (in.accept("@")) {
    if (!in.accept_keyword("description") && !in.accept_keyword("instruction")) {
      throw in.expected("'description' or 'instruction'");
    }
    in.expect("(");
    in.string();
    in.expect(")");
  }
  in.expect("{");
  if (in.accept_keyword("match")) {
    in.skip_block();
    return query;
  }
  do {
    query.statements.push_back(parse_statement(in));
  } while (!in.accept("}"));
  return query;
}

}  // namespace

std::vector<MutationQuery> parse_queries(std::string_view source, std::string_view file) {
  Scanner in{source, file};
  std::vector<MutationQuery> queries;
  if (in.peek_word() != "query") {
    MutationQuery& query = queries.emplace_back(MutationQuery{.name = "inline", .bare = true});
    do {
      query.statements.push_back(parse_statement(in));
    } while (!in.at_end());
  }
  for (std::set<std::string> names; !in.at_end();) {
    const std::size_t offset = in.offset();
    if (!names.insert(queries.emplace_back(parse_query(in)).name).second) {
      throw in.error_at(offset,
                        fmt::format("there are two queries called '{}'", queries.back().name));
    }
  }
  return queries;
}

const MutationQuery& select_query(const std::vector<MutationQuery>& queries,
                                  const std::optional<std::string>& name) {
  std::vector<std::string> mutations;
  for (const MutationQuery& query : queries) {
    if (!query.statements.empty()) mutations.push_back(query.name);
  }
  if (!name && mutations.size() > 1) {
    throw Error{ErrorKind::bad_request,
                "the source has several queries: " + excerpt(joined(mutations, ", ")),
                "name the one to run"};
  }
  const std::string wanted = name.value_or(mutations.empty() ? queries.at(0).name : mutations[0]);
  const auto found = std::ranges::find(queries, wanted, &MutationQuery::name);
  if (found == queries.end()) {
    throw Error{ErrorKind::bad_request,
                fmt::format("no query is called '{}'{}", wanted, did_you_mean(wanted, mutations))};
  }
  if (found->statements.empty()) {
    throw Error{ErrorKind::bad_request,
                fmt::format("'{}' is a read query, and only mutations can be run", wanted),
                "read the graph with 'omnigraph export', or keep a SQL replica"};
  }
  return *found;
}

}  // namespace omnigraph
