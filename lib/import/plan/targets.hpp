#pragma once

#include "lib/import/targets.hpp"
