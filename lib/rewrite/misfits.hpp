#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "store/commits.hpp"

namespace omnigraph::rewriting {

/// The data that does not fit the choices. A replay goes on without it, so that one error can list
/// several commits, and tell for how long each entity did not fit.
class Misfits {
 public:
  /// The entities that a commit has left out, by old type id and old id. Each has its line in the
  /// error, if it is listed.
  using LeftOut = std::map<std::pair<std::string, std::string>, std::optional<std::size_t>>;

  /// What follows is about `commit`, whose entities were last read at the old commit `before`.
  void begin(const store::CommitRow& commit, store::Seq before);
  /// The entities that were left out there. Each must be tried again.
  [[nodiscard]] const LeftOut& left_out_before() const { return left_out_before_; }

  void add(const std::string& type_id, const std::string& old_id, const std::string& fault);
  /// For a fault of the commit as a whole.
  void add(const std::string& fault) { std::ignore = list(fault); }

  [[nodiscard]] bool any() const { return !lines_.empty(); }
  /// Whether going on would tell the user nothing.
  [[nodiscard]] bool full() const;
  void throw_if_any() const;

 private:
  struct Line {
    std::string fault;
    Commit first;
    std::string last_id;
    std::uint64_t commits = 1;
    std::uint64_t others = 0;  ///< Further faults that began in that commit, and are not listed.
  };

  std::optional<std::size_t> list(const std::string& fault);

  store::CommitRow commit_;
  std::size_t listed_in_commit_ = 0;
  std::vector<Line> lines_;
  LeftOut left_out_before_;
  std::map<store::Seq, LeftOut> left_out_;
  std::size_t remembered_ = 0;
};

}  // namespace omnigraph::rewriting
