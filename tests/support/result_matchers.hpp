#pragma once

#include <ostream>

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace ferry::test {

MATCHER(succeeds, "") {
    if (!arg) {
        *result_listener << "which failed with: " << arg.error().message;
    }
    return arg.has_value();
}

MATCHER_P2(fails_with, kind, words, "") {
    if (arg) {
        return false;
    }
    *result_listener << "which failed with kind " << static_cast<int>(arg.error().kind) << ": "
                     << arg.error().message;
    return arg.error().kind == kind && arg.error().message.contains(words);
}

}  // namespace ferry::test
