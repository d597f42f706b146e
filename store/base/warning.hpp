#pragma once

#include <functional>
#include <string>

namespace omnigraph {

/// Tells the user of something that did not stop the work, such as a value that was rounded.
/// Any thread may call it. By default it prints `warning: TEXT` on stderr.
void warn(const std::string& text);

/// Sends the warnings of the whole process to `handler`, one at a time; an empty one restores the
/// default.
void set_warning_handler(std::function<void(const std::string&)> handler);

}  // namespace omnigraph
