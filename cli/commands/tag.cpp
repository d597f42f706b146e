#include "cli/commands/commands.hpp"
#include "lib/format/aligned_rows.hpp"
#include "lib/text/escapes.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::cli {
namespace {

void write_tag(JsonOut& json, const Tag& tag) {
  json.field("name", tag.name).field("graph_commit_id", tag.commit_id);
  json.field("actor_id", tag.actor).field("created_at", tag.created_at);
}

void report_tag(Context& context, std::string_view done, const Tag& tag) {
  if (context.json()) {
    write_tag(context.document(), tag);
  } else {
    context.print("{} tag {} at {}", done, tag.name, tag.commit_id);
  }
}

}  // namespace

void declare_tag_create(Command& command, Context& context) {
  command.notes = {
      "Gives a commit a name that never moves, and that serves wherever a commit is named. Cleanup "
      "keeps the graph at a tag readable. Tags and branches share their names.",
      {"tag create v1", "tag create week-1 HEAD~1"},
      {6, 75}};
  auto& name = command.state<std::string>();
  auto& commit = command.state<std::string>() = "HEAD";
  auto& branch = command.state<std::string>() = main_branch;
  command.option("name", "NAME", "As for a branch", name).required();
  command.option("commit", "COMMIT", "The commit to name (default: HEAD)", commit);
  branch_flag(command, branch, "The branch that HEAD means");
  command.action = [&] {
    report_tag(context, "created",
               create_tag(context.graph(), name, commit, branch, context.actor()));
  };
}

void declare_tag_list(Command& command, Context& context) {
  command.notes = {"Prints the names of the tags, sorted, each with its commit.", {"tag list"}};
  command.action = [&] {
    const std::vector<Tag> tags = list_tags(context.graph());
    if (context.json()) {
      JsonOut& json = context.document().key("tags").begin_array();
      for (const Tag& tag : tags) {
        write_tag(json.begin_object(), tag);
        json.end_object();
      }
      json.end_array();
      return;
    }
    AlignedRows table;
    for (const Tag& tag : tags)
      table.add({printable(tag.name), context.style().paint(Style::Ink::commit, tag.commit_id)});
    table.write(context.out());
  };
}

void declare_tag_delete(Command& command, Context& context) {
  command.notes = {"Deletes a tag. The next cleanup may then reclaim the graph at its commit.",
                   {"tag delete v0"},
                   {75}};
  auto& name = command.state<std::string>();
  command.option("name", "NAME", "The tag to delete", name).required();
  command.action = [&] {
    report_tag(context, "deleted", delete_tag(context.graph(), name, context.actor()));
  };
}

}  // namespace omnigraph::cli
