#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "omnigraph/file.hpp"
#include "omnigraph/history.hpp"

/// A check's verdict as a document. Each writer runs the check, and returns the number of
/// violations.
namespace omnigraph {

/// `2 violations in 1 commit up to ID`
[[nodiscard]] std::string tally_of(const CheckSubject& subject, std::uint64_t violations);
/// The entity's type and id, each after a blank. Empty if no one entity is at fault.
[[nodiscard]] std::string entity_at_fault(const RuleViolation& violation);

/// For a pull request or a mail, with the first `max_rows` violations. By default they are 50, or
/// as many as fit a comment on GitHub beside a diff's report.
std::uint64_t write_check_markdown(Graph& graph, const CheckRequest& request, Output& out,
                                   std::optional<std::uint64_t> max_rows);

/// One page that needs no other file, with the first `max_rows` violations, or 50.
std::uint64_t write_check_html(Graph& graph, const CheckRequest& request, Output& out,
                               std::optional<std::uint64_t> max_rows);

/// JUnit XML with a failed test case for each violation, or else one case that passed.
std::uint64_t write_check_junit(Graph& graph, const CheckRequest& request, Output& out);

}  // namespace omnigraph
