// libFuzzer's entry points. scripts/fuzz is the way to call them.
#include <cstdlib>
#include <fstream>

#include "base/log.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace {

// libFuzzer leaves arguments that start with two dashes to us.
std::string_view option(std::span<char*> arguments, std::string_view name) {
    for (const std::string_view argument : arguments) {
        if (argument.starts_with(name)) {
            return argument.substr(name.size());
        }
    }
    return {};
}

const ferry::fuzz::target*& chosen() {
    static const ferry::fuzz::target* target = nullptr;
    return target;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter, concurrency-mt-unsafe)
extern "C" int LLVMFuzzerInitialize(int* count, char*** values) {
    const std::span arguments{*values, static_cast<std::size_t>(*count)};
    const auto* found =
        std::ranges::find(ferry::fuzz::targets, option(arguments, "--target="), &ferry::fuzz::target::name);
    if (found == ferry::fuzz::targets.end()) {
        for (const ferry::fuzz::target& each : ferry::fuzz::targets) {
            fmt::print("{}\n", each.name);
        }
        std::exit(std::ranges::count(arguments, std::string_view{"--list"}) > 0 ? 0 : 2);
    }
    chosen() = found;
    ferry::log::set_level(ferry::log::level::error);
    if (const std::string_view folder = option(arguments, "--seed-into="); !folder.empty()) {
        for (int number = 0; const std::string& seed : found->seeds()) {
            std::ofstream{fmt::format("{}/seed-{}", folder, number++), std::ios::binary} << seed;
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    chosen()->run({bytes, size});
    return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter, concurrency-mt-unsafe)
