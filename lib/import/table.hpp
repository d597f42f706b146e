#pragma once

#include "lib/import/survey.hpp"
