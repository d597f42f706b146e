#pragma once

#include <string_view>

/// Each reads every row in `bytes`, or throws Error. It throws std::logic_error if the ways to
/// read a row disagree.
namespace omnigraph::test {

void read_as_csv(std::string_view bytes);
void read_as_json(std::string_view bytes);
/// Lines "%%" part a sheet's XML, the shared strings' XML and a format code.
void read_as_sheet(std::string_view bytes);
/// Any kind of file, told by its content.
void read_as_package(std::string_view bytes);

}  // namespace omnigraph::test
