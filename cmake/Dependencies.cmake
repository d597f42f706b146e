# What the library links. The installed package reads this file too.
find_package(Threads REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(omnigraph_nettle REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(omnigraph_re2 REQUIRED IMPORTED_TARGET re2)
