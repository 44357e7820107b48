#include "base/text/nearest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include <fmt/format.h>

namespace ferry {
namespace {

constexpr std::size_t compared_length_max = 256;

// Kafka's own settings part words with dots, flags with dashes and our keys with underscores.
std::string folded(std::string_view word) {
    std::string plain;
    for (const char each : word.substr(0, compared_length_max)) {
        plain += each == '.' || each == '-' ? '_' : static_cast<char>(std::tolower(each & 0xff));
    }
    return plain;
}

// Insertions, deletions, replacements and swaps of neighbours cost one each.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector rows(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
    std::iota(rows[0].begin(), rows[0].end(), 0);
    for (std::size_t i = 1; i <= from.size(); ++i) {
        rows[i][0] = i;
        for (std::size_t j = 1; j <= to.size(); ++j) {
            const std::size_t replaced = rows[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
            rows[i][j] = std::min({rows[i - 1][j] + 1, rows[i][j - 1] + 1, replaced});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                rows[i][j] = std::min(rows[i][j], rows[i - 2][j - 2] + 1);
            }
        }
    }
    return rows.back().back();
}

bool extends(std::string_view whole, std::string_view part) {
    return part.size() >= 3 && (whole.starts_with(part) || whole.ends_with(part));
}

}  // namespace

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates) {
    const std::string written = folded(word);
    std::optional<std::string> best;
    std::size_t best_distance = SIZE_MAX;
    for (const std::string& candidate : candidates) {
        const std::string valid = folded(candidate);
        const std::size_t distance = edit_distance(written, valid);
        const bool close = distance <= std::max<std::size_t>(1, valid.size() / 3) ||
                           extends(written, valid) || extends(valid, written);
        if (close && distance < best_distance) {
            best = candidate;
            best_distance = distance;
        }
    }
    return best;
}

std::string suggestion(std::string_view word, std::span<const std::string> candidates) {
    if (const std::optional<std::string> meant = nearest(word, candidates)) {
        return fmt::format("did you mean \"{}\"?", *meant);
    }
    return fmt::format("use one of: {}", fmt::join(candidates, ", "));
}

}  // namespace ferry
