#pragma once

#include "lib/import/kept_flags.hpp"
