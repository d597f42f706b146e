#pragma once

#include <cstdlib>
#include <filesystem>
#include <omnigraph.hpp>
#include <optional>
#include <stdexcept>
#include <string>

namespace omnigraph::test {

class TempFolder {
 public:
  TempFolder() {
    std::string name = std::filesystem::temp_directory_path() / "omnigraph-test.XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error{"cannot make a folder"};
    path_ = name;
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] Path operator/(const char* name) const { return path_ / name; }

 private:
  Path path_;
};

[[nodiscard]] inline File file_with(std::string_view text) {
  File file = File::scratch();
  file.write(text);
  file.rewind();
  return file;
}

/// A new store in a folder of its own.
class TempGraph {
 public:
  explicit TempGraph(std::string_view schema = "node Part { sku: String @key  note: String? }") {
    Graph::create(folder / "graph.omni", schema);
    reopen();
  }

  void reopen() { graph_ = std::make_unique<Graph>(folder / "graph.omni"); }
  [[nodiscard]] Graph& operator*() { return *graph_; }

  /// Returns the commit's id.
  std::string mutate(const std::string& statements, const std::optional<std::string>& actor = {}) {
    MutateRequest request;
    request.source = statements;
    request.actor = actor;
    return omnigraph::mutate(*graph_, request).commit.value_or(Commit{}).id;
  }

  TempFolder folder;

 private:
  std::unique_ptr<Graph> graph_;
};

/// The kind of Error that `action` throws, if it throws one.
template <class Action>
std::optional<ErrorKind> failure_of(Action action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error.kind;
  }
}

}  // namespace omnigraph::test
