#include <fmt/format.h>

#include <utility>

#include "lib/consume/file_identity.hpp"
#include "lib/consume/manifest.hpp"
#include "lib/format/documents.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/text/digest.hpp"
#include "omnigraph/consume.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph {
namespace {

Path made_folder(const Path& folder, mode_t file_mode) {
  if (folder.empty()) throw Error{ErrorKind::bad_request, "the path is empty", "name a folder"};
  make_directories(folder, file_mode);
  return std::filesystem::canonical(folder);
}

/// One export file on its way to the disk.
struct ExportFile {
  ExportFile(const Path& path, mode_t mode, Block first_block, bool rows)
      : first{std::move(first_block)}, file{path, mode}, out{[this](std::string_view bytes) {
          digest.add(bytes);
          file.out() << bytes;
        }} {
    if (first.snapshot && !rows) {
      lines = std::make_unique<ExportLines>(out);
    } else {
      lines = make_writer(out,
                          {.format = rows ? Format::rows : Format::jsonl, .steps = Steps::omitted});
    }
    lines->begin_block(first);
  }

  Block first;
  DurableFile file;
  Sha256 digest;
  Output out;
  std::unique_ptr<ChangeSink> lines;
  std::uint64_t records = 0;
};

/// Each batch with news is one file.
class FolderSink final : public Sink {
 public:
  FolderSink(const Path& folder, const FolderOptions& options)
      : folder_{made_folder(folder, options.file_mode)},
        lock_{manifest_in(folder_), {}},
        options_{options} {}

  [[nodiscard]] std::uint64_t batch_size() const override { return whole_backlog; }
  [[nodiscard]] bool begins_batch_at(const Block& block) const override {
    return file_ && !block.schema_changes.empty();
  }

  [[nodiscard]] std::optional<std::string> position() override {
    if (!std::filesystem::is_directory(folder_)) return std::nullopt;
    lock_.renew();
    if (!manifest_ || !manifest_->is_current()) manifest_ = Manifest::read(folder_);
    if (!manifest_) return std::nullopt;
    if (rows() != manifest_->rows()) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("the files in '{}' are in the format {}", folder_.string(),
                              manifest_->rows() ? "rows" : "jsonl"),
                  "leave out --format, use another folder, or start over with --rebaseline"};
    }
    return manifest_->cursor();
  }

  [[nodiscard]] bool still_stands_at(const std::string& cursor) override {
    return position() == cursor;
  }

  void begin_baseline(const std::string& reason) override {
    reason_ = reason;
    // With no reason it is the first, and replaces what a killed first run left.
    if (reason.empty()) return;
    try {
      manifest_ = Manifest::read(folder_);
    } catch (const Error& error) {
      if (error.kind != ErrorKind::rejected_position) throw;
      manifest_.reset();
    }
    // Any file here may have been listed, so none is written again.
    if (!manifest_) manifest_.emplace(folder_, highest_export_in(folder_));
  }

  void begin_block(const Block& block) override {
    block_ = block;
    if (file_) {
      file_->lines->begin_block(block);
    } else if (block.snapshot || !block.schema_changes.empty()) {
      open_file();
    }
  }

  void change(const Change& change) override {
    if (!file_) open_file();
    file_->lines->change(change);
    ++file_->records;
  }

  // The file goes first. Until the manifest lists it, it is a leftover that the next run replaces.
  void commit(const std::string& cursor) override {
    require_lock(lock_);
    std::optional<Manifest::Entry> entry;
    if (file_) {
      file_->out.flush();
      file_->file.install();
      entry = {entry_json(), file_->first.snapshot};
    }
    file_.reset();
    if (!manifest_) manifest_.emplace(folder_, 0);
    // If this throws, the Consumer asks for the position again, which reads the manifest anew.
    manifest_->save(cursor, rows(), entry, options_.file_mode);
  }

  void abort() noexcept override { file_.reset(); }

 private:
  [[nodiscard]] bool rows() const {
    return options_.format ? options_.format == Format::rows : manifest_ && manifest_->rows();
  }
  [[nodiscard]] std::string_view kind() const { return block_.snapshot ? "baseline" : "changes"; }
  [[nodiscard]] std::string next_name(std::string_view file_kind) const {
    return export_name((manifest_ ? manifest_->last_number() : 0) + 1, file_kind);
  }

  void open_file() {
    for (const char* leftover_kind : {"baseline", "changes"}) {
      const Path leftover = folder_ / next_name(leftover_kind);
      std::filesystem::remove(leftover);
      std::filesystem::remove(DurableFile::temporary_for(leftover));
    }
    file_ = std::make_unique<ExportFile>(folder_ / next_name(kind()), options_.file_mode, block_,
                                         rows());
  }

  [[nodiscard]] std::string entry_json() const {
    std::string text;
    Output out{text};
    JsonOut json{out, JsonOut::Layout::compact};
    json.begin_object().field("name", next_name(kind())).field("kind", kind());
    json.field("commit_id", block_.cause.value_or(Commit{}).id).field("records", file_->records);
    json.field("sha256", file_->digest.hex());
    if (block_.snapshot && !reason_.empty()) json.field("reason", reason_);
    if (const auto& steps = file_->first.schema_changes; !steps.empty())
      write_steps(json.key("schema_changes"), steps);
    json.end_object();
    out.flush();
    return text;
  }

  Path folder_;
  LockedPath lock_;
  FolderOptions options_;
  std::optional<Manifest> manifest_;
  std::string reason_;
  Block block_;
  std::unique_ptr<ExportFile> file_;
};

}  // namespace

std::unique_ptr<Sink> make_folder_sink(const Path& folder, const FolderOptions& options) {
  if (options.format && options.format != Format::jsonl && options.format != Format::rows)
    throw Error{ErrorKind::usage, "a folder takes --format jsonl or rows"};
  return std::make_unique<FolderSink>(folder, options);
}

}  // namespace omnigraph
