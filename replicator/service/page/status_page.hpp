#pragma once

#include <string>
#include <string_view>

#include "ferry/v1/replicator.pb.h"
#include "replicator/service/page/lag_history.hpp"

// The page at /. It has no script and no form, and its only asset is the style sheet.
namespace ferry::replicator {

// A longer table ends with the number of rows that it leaves out. Those that need attention come first.
inline constexpr std::size_t page_rows_max = 50;

std::string status_page(const v1::GetStatusResponse& status, const lag_history& history, wall_time now);
std::string_view status_style_sheet();

}  // namespace ferry::replicator
