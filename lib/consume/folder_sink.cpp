#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "lib/consume/cursor_file.hpp"
#include "lib/consume/positions.hpp"
#include "lib/consume/sinks.hpp"
#include "lib/format/export_lines.hpp"
#include "lib/io/input.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/json.hpp"
#include "lib/text/words.hpp"

namespace omnigraph {
namespace {

namespace fs = std::filesystem;

constexpr const char* manifest_name = "manifest.json";
constexpr std::size_t max_manifest_bytes = std::size_t{256} << 20;

std::string file_name(std::uint64_t number, std::string_view kind) {
  return fmt::format("{:08}-{}.jsonl", number, kind);
}

// 0 for a name that is not one of ours.
std::uint64_t number_in(const std::string& name) {
  const std::uint64_t number = parse_count(name.substr(0, name.find('-'))).value_or(0);
  return name == file_name(number, "baseline") || name == file_name(number, "changes") ? number : 0;
}

std::uint64_t highest_on_disk(const Path& folder) {
  std::uint64_t highest = 0;
  for (const auto& entry : fs::directory_iterator{folder})
    highest = std::max(highest, number_in(entry.path().filename()));
  return highest;
}

bool lists_files(const Json& list) {
  return list.is_array() && std::ranges::all_of(list, [](const Json& entry) {
           return entry.contains("name") && entry["name"].is_string() &&
                  number_in(entry["name"]) > 0;
         });
}

/// Null if the folder is new.
Json read_manifest(const Path& folder) {
  const Path path = folder / manifest_name;
  if (!fs::exists(path)) {
    // A first run that was killed leaves file 1 at most.
    if (highest_on_disk(folder) > 1)
      throw damaged_position(path, "is missing, though the folder has exports");
    return {};
  }
  Json manifest = parse_strictly(read_file(path, "manifest_bytes", max_manifest_bytes));
  if (!manifest.contains("cursor") || !manifest["cursor"].is_string() ||
      !lists_files(manifest["files"]) ||
      !lists_files(manifest.value("superseded", Json::array()))) {
    throw damaged_position(path, "is not a whole manifest");
  }
  return manifest;
}

Path manifest_in_made(const Path& folder) {
  if (folder.empty()) throw Error{ErrorKind::bad_request, "the path is empty", "name a folder"};
  make_directories(folder);
  return folder / manifest_name;
}

/// One export file on its way to the disk.
struct Part {
  Part(const Path& path, bool snapshot)
      : file{path}, out{[this](std::string_view bytes) {
          digest.add(bytes);
          file.out() << bytes;
        }} {
    lines = snapshot ? std::unique_ptr<ChangeSink>{std::make_unique<ExportLines>(out)}
                     : make_writer(out, {.format = Format::jsonl});
  }

  DurableFile file;
  Sha256 digest;
  Output out;
  std::unique_ptr<ChangeSink> lines;
  std::uint64_t records = 0;
};

class FolderSink final : public Sink {
 public:
  explicit FolderSink(const Path& folder)
      : place_{manifest_in_made(folder), {}}, folder_{fs::canonical(folder)} {}

  [[nodiscard]] std::uint64_t batch_size() const override { return whole_backlog; }

  [[nodiscard]] std::optional<std::string> position() override {
    manifest_ = read_manifest(folder_);
    if (manifest_.is_null()) {
      manifest_ = empty_manifest();
      return std::nullopt;
    }
    if (!manifest_["files"].empty()) last_number_ = number_in(manifest_["files"].back()["name"]);
    return manifest_["cursor"];
  }

  void begin_baseline(const std::string& reason) override {
    reason_ = reason;
    if (!manifest_.is_null()) return;
    try {
      if (position()) return;
    } catch (const Error& error) {
      if (error.kind != ErrorKind::rejected_position) throw;
    }
    // Any file here may have been listed, so none is written again.
    manifest_ = empty_manifest();
    last_number_ = highest_on_disk(folder_);
  }

  void begin_block(const Block& block) override {
    block_ = block;
    if (part_) {
      part_->lines->begin_block(block);
    } else if (block.snapshot) {
      open_part();
    }
  }

  void change(const Change& change) override {
    if (!part_) open_part();
    part_->lines->change(change);
    ++part_->records;
  }

  // The file goes first. Until the manifest lists it, it is a leftover that the next run replaces.
  void commit(const std::string& cursor) override {
    Json next = manifest_;
    next["cursor"] = cursor;
    if (part_) {
      part_->out.flush();
      part_->file.install();
      list_part(next);
    }
    part_.reset();
    install_file(place_.path(), indented(next) + "\n");
    manifest_ = std::move(next);
    if (!manifest_["files"].empty()) last_number_ = number_in(manifest_["files"].back()["name"]);
  }

  void abort() noexcept override { part_.reset(); }

 private:
  static Json empty_manifest() { return {{"cursor", ""}, {"files", Json::array()}}; }
  [[nodiscard]] std::string_view kind() const { return block_.snapshot ? "baseline" : "changes"; }

  void open_part() {
    for (const char* leftover_kind : {"baseline", "changes"}) {
      const Path leftover = folder_ / file_name(last_number_ + 1, leftover_kind);
      fs::remove(leftover);
      fs::remove(DurableFile::temporary_for(leftover));
    }
    part_ = std::make_unique<Part>(folder_ / file_name(last_number_ + 1, kind()), block_.snapshot);
    part_->lines->begin_block(block_);
  }

  void list_part(Json& manifest) {
    Json entry{{"name", file_name(last_number_ + 1, kind())},
               {"kind", kind()},
               {"commit_id", block_.cause.value_or(Commit{}).id},
               {"records", part_->records},
               {"sha256", part_->digest.hex()}};
    if (block_.snapshot && !reason_.empty()) entry["reason"] = reason_;
    if (block_.snapshot) {
      for (const Json& old : std::exchange(manifest["files"], Json::array()))
        manifest["superseded"].push_back(old);
    }
    manifest["files"].push_back(std::move(entry));
  }

  LockedPath place_;
  Path folder_;
  Json manifest_;
  std::uint64_t last_number_ = 0;
  std::string reason_;
  Block block_;
  std::unique_ptr<Part> part_;
};

}  // namespace

std::optional<std::string> read_folder_position(const Path& folder) {
  const Json manifest = read_manifest(folder);
  return manifest.is_null() ? std::nullopt : optional_string(manifest, "cursor");
}

std::unique_ptr<Sink> make_folder_sink(const Path& folder) {
  return std::make_unique<FolderSink>(folder);
}

}  // namespace omnigraph
