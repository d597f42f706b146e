#pragma once

#include <string>

#include "lib/state/state.hpp"

namespace omnigraph {

/// The part of `journal verify` that holds the indexes to the log. A check that fails throws.
class IndexVerifier {
 public:
  /// `subject` is kept at what is being checked, to put before a problem.
  IndexVerifier(Reading& tx, std::string& subject) : tx_{tx}, db_{tx.db()}, subject_{subject} {}

  /// Call this for every commit, oldest first, and then `finish`.
  void check_commit(const store::CommitRow& commit, const Catalog& catalog);
  void finish();

 private:
  struct Head {
    std::string branch;
    store::CommitRow commit;
    store::View view;
  };

  void check_extras();
  void check_heads();
  void check_type(State& state, const Type& type, std::uint64_t expected);
  void check_apart(const Head& head, const Head& checked);
  bool is_held(State& state, const Type& type, std::string_view id, store::Position position,
               Image image);

  Reading& tx_;
  store::Database& db_;
  std::string& subject_;
  bool has_lookups_ = false;
  std::uint64_t versions_ = 0;
  std::uint64_t lookups_ = 0;
  activity::Ticker ticker_;
};

}  // namespace omnigraph
