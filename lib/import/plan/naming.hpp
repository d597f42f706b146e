#pragma once

#include "lib/import/plan/targets.hpp"
