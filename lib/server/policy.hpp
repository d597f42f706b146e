#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/server/server.hpp"

namespace omnigraph {

/// What one rule of the policy lets one actor see of one graph.
struct Grant {
  std::optional<std::set<std::string>> branches;  ///< Absent for all.
  bool own_commits_only = false;

  [[nodiscard]] bool covers(const std::string& branch) const {
    return !branches || branches->contains(branch);
  }
};

/// Who a token belongs to, and what they may do. Closed by default.
class Policy {
 public:
  /// Throws unless the settings say clearly who may read.
  explicit Policy(const ServerSettings& settings);

  /// Whether anyone may read anything.
  [[nodiscard]] bool is_open() const { return actors_by_digest_.empty(); }
  /// The actor of an Authorization header. Throws a 401 for a missing or wrong token.
  [[nodiscard]] std::string authenticate(const std::optional<std::string>& authorization) const;
  /// For the action `read` or `export`. Never empty: throws a 403 instead.
  [[nodiscard]] std::vector<Grant> grants(const std::string& actor, const std::string& graph,
                                          const std::string& action) const;

 private:
  struct Rule {
    std::set<std::string> actors;
    std::set<std::string> actions;
    std::optional<std::set<std::string>> graphs;
    Grant grant;
  };

  void add_token(const std::string& actor, std::string_view token);
  void read_rules(const std::string& text);

  std::map<std::string, std::string> actors_by_digest_;
  std::vector<Rule> rules_;
};

}  // namespace omnigraph
