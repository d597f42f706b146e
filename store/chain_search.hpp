#pragma once

#include "store/queries.hpp"
