#include "lib/format/csv_out.hpp"
#include "lib/format/writers.hpp"
#include "lib/text/time.hpp"

namespace omnigraph {
namespace {

class CsvWriter final : public ChangeWriter {
 public:
  CsvWriter(Output& out, const WriterOptions& options)
      : csv_{out, options}, steps_{options.steps}, timed_{options.one_entity} {
    if (timed_) csv_.word("time");
    csv_.word("commit,op,kind,type,id,property,before,after").end_row();
  }

  void begin_block(const Block& block) override {
    warn_of_steps(block, steps_);
    commit_ = block.cause ? block.cause->id : "";
    time_ = timed_ && block.cause ? instant_text(block.cause->created_at / 1000) : "";
  }

  void change(const Change& change) override {
    before_.split(change.before);
    after_.split(change.after);
    bool any = false;
    const auto begin_row = [&] {
      any = true;
      if (timed_) csv_.word(time_);
      csv_.word(commit_).word(name_of(change.op)).word(name_of(change.type->kind));
      csv_.word(change.type->name).text(change.id);
    };
    for_each_changed_value(
        change, before_, after_, true, [&](const Property& property, auto old, auto now) {
          begin_row();
          is_end(*change.type, property) ? csv_.word(property.name) : csv_.text(property.name);
          csv_.value(old, property.type.scalar).value(now, property.type.scalar).end_row();
        });
    if (any) return;
    begin_row();
    csv_.word("").word("").word("").end_row();
  }

 private:
  CsvOut csv_;
  Steps steps_;
  bool timed_;
  std::string commit_;
  std::string time_;
  Fields before_;
  Fields after_;
};

}  // namespace

std::unique_ptr<ChangeWriter> make_csv_writer(Output& out, const WriterOptions& options) {
  return std::make_unique<CsvWriter>(out, options);
}

}  // namespace omnigraph
