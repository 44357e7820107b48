#pragma once

#include <cstdint>

#include "base/build_options.hpp"

// Real bugs behind switches, which show that the simulator's checks can fail (docs/simulation.md).
// Only a build with FERRY_PLANTED_BUGS has them, and only the simulator turns one on.
namespace ferry {

enum class bug : std::uint8_t {
    none,
    // The broker.
    forget_producers,
    serve_past_stable_offset,
    omit_marker,
    drop_aborted_list,
    // Replication.
    ack_before_replication,
    forget_producers_on_election,
    truncate_to_watermark,
    trust_short_replica,
    // The mirror.
    save_progress_early,
    resend_as_new_batch,
    swap_batches,
    drop_headers,
    read_uncommitted,
    translate_one_late,
    translate_one_early,
    publish_offsets_first,
    // Failover.
    skip_fence,
    skip_drain,
    skip_output_gate,
    ignore_origin,
    reset_in_silence,
    sync_moved_group,
    freeze_lag,
};

inline constexpr bool can_plant_bugs = FERRY_PLANTED_BUGS;

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a simulation has one thread.
inline bug planted_bug = bug::none;

inline bool is_planted([[maybe_unused]] bug which) {
    if constexpr (can_plant_bugs) {
        return planted_bug == which;
    } else {
        return false;
    }
}

}  // namespace ferry
