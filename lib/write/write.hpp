#pragma once

#include "lib/write/write_path.hpp"
