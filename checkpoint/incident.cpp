#include "checkpoint/incident.hpp"

namespace ferry::checkpoint {

std::string_view name_of(cause why) {
    switch (why) {
        case cause::retention: return "retention";
        case cause::source_recreated: return "source_recreated";
        case cause::source_cluster_changed: return "source_cluster_changed";
        case cause::source_truncated: return "source_truncated";
        case cause::source_deleted: return "source_deleted";
        case cause::target_recreated: return "target_recreated";
        case cause::target_truncated: return "target_truncated";
        case cause::target_not_empty: return "target_not_empty";
        case cause::record_refused: return "record_refused";
        case cause::source_corrupt: return "source_corrupt";
        case cause::source_denied: return "source_denied";
        case cause::target_denied: return "target_denied";
        case cause::target_offline: return "target_offline";
        case cause::target_topic: return "target_topic";
        case cause::source_offline: return "source_offline";
        case cause::takeover_pending: return "takeover_pending";
        case cause::takeover_uncertain: return "takeover_uncertain";
        case cause::too_large: return "too_large";
        case cause::unreadable: return "unreadable";
        case cause::schema_clash: return "schema_clash";
        case cause::schema_missing: return "schema_missing";
    }
    return "unknown";
}

}  // namespace ferry::checkpoint
