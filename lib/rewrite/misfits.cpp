#include "lib/rewrite/misfits.hpp"

#include <fmt/format.h>

#include "lib/text/time.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::rewriting {
namespace {

constexpr std::size_t most_misfit_lines = 40;
constexpr std::size_t most_misfit_lines_of_a_commit = 5;
constexpr std::size_t most_misfits_remembered = 100'000;

}  // namespace

void Misfits::begin(const store::CommitRow& commit, store::Seq before) {
  commit_ = commit;
  listed_in_commit_ = 0;
  const auto found = left_out_.find(before);
  left_out_before_ = found == left_out_.end() ? LeftOut{} : found->second;
}

std::optional<std::size_t> Misfits::list(const std::string& fault) {
  if (++listed_in_commit_ > most_misfit_lines_of_a_commit) {
    ++lines_.back().others;
    return std::nullopt;
  }
  lines_.push_back({fault, commit_, commit_.id});
  return lines_.size() - 1;
}

void Misfits::add(const std::string& type_id, const std::string& old_id, const std::string& fault) {
  const auto known = left_out_before_.find({type_id, old_id});
  const auto line = known != left_out_before_.end() ? known->second : list(fault);
  if (line && known != left_out_before_.end()) {
    lines_[*line].last_id = commit_.id;
    ++lines_[*line].commits;
  }
  if (++remembered_ <= most_misfits_remembered) left_out_[commit_.seq][{type_id, old_id}] = line;
}

bool Misfits::full() const {
  return lines_.size() >= most_misfit_lines || remembered_ >= most_misfits_remembered;
}

void Misfits::throw_if_any() const {
  if (!any()) return;
  Error error{ErrorKind::bad_request,
              fmt::format("the history does not fit these flags{}",
                          full() ? "; later commits were not read" : ""),
              "nothing was written; add a column to --key, give --null WORD or another type, or "
              "leave commits out with --drop-commit COMMIT or --drop-commit FIRST~1..LAST"};
  for (const auto& [fault, first, last_id, commits, others] : lines_) {
    const std::string start = fmt::format("{} of {}", first.id, readable_time(first.created_at));
    error.more.push_back(commits == 1 ? fmt::format("commit {}: {}", start, fault)
                                      : fmt::format("{} commits, from {} to {}: {}", commits, start,
                                                    last_id, fault));
    if (others > 0) error.more.push_back(fmt::format("commit {}: and {} more", start, others));
  }
  throw Error{error};
}

}  // namespace omnigraph::rewriting
