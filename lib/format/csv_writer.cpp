#include "lib/format/writers.hpp"
#include "lib/text/json_text.hpp"

namespace omnigraph {
namespace {

class CsvWriter final : public ChangeWriter {
 public:
  explicit CsvWriter(Output& out) : out_{out} {
    out_ << "commit,op,kind,type,id,property,before,after\r\n";
  }

  void begin_block(const Block& block) override { commit_ = block.cause ? block.cause->id : ""; }

  void change(const Change& change) override {
    before_.split(change.before);
    after_.split(change.after);
    bool any = false;
    const auto row = [&](std::string_view property, std::string_view old, std::string_view now) {
      any = true;
      out_ << commit_ << ',' << name_of(change.op) << ',' << name_of(change.type->kind) << ','
           << change.type->name << ',';
      cell(change.id, true) << ',' << property << ',';
      value(old) << ',';
      value(now) << "\r\n";
    };
    for_each_changed_value(change, before_, after_, true, row);
    if (!any) row("", "", "");
  }

 private:
  Output& value(std::string_view json) {
    if (json.empty()) return out_;
    return json.starts_with('"') ? cell(unquote(json, scratch_), true) : cell(json, false);
  }

  Output& cell(std::string_view content, bool is_text) {
    const bool quoted =
        content.empty() || content.find_first_of("\",\r\n") != std::string_view::npos;
    if (quoted) out_ << '"';
    if (is_text && content.substr(0, 1).find_first_of("=+-@\t\r\n") == 0) out_ << '\'';
    for (std::size_t quote = 0; (quote = content.find('"')) != std::string_view::npos;
         content.remove_prefix(quote + 1)) {
      out_ << content.substr(0, quote) << "\"\"";
    }
    return out_ << content << (quoted ? "\"" : "");
  }

  Output& out_;
  std::string commit_;
  Fields before_;
  Fields after_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<ChangeWriter> make_csv_writer(Output& out, const WriterOptions& /*options*/) {
  return std::make_unique<CsvWriter>(out);
}

}  // namespace omnigraph
