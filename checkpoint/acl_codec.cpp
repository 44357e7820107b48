#include "checkpoint/acl_codec.hpp"

#include <utility>

namespace ferry::checkpoint {
namespace {

void store_acl(const kafka::acl& entry, const std::set<std::string>& path, stored::Acl& out) {
    out.set_resource(std::to_underlying(entry.resource));
    out.set_name(entry.name);
    out.set_pattern(std::to_underlying(entry.pattern));
    out.set_principal(entry.principal);
    out.set_host(entry.host);
    out.set_operation(std::to_underlying(entry.operation));
    out.set_permission(std::to_underlying(entry.permission));
    out.mutable_clusters()->Add(path.begin(), path.end());
}

kafka::acl load_acl(const stored::Acl& in) {
    return {static_cast<kafka::acl_resource>(in.resource()),
            in.name(),
            static_cast<kafka::acl_pattern>(in.pattern()),
            in.principal(),
            in.host(),
            static_cast<kafka::acl_operation>(in.operation()),
            static_cast<kafka::acl_permission>(in.permission())};
}

}  // namespace

void store(const acl_note& note, stored::Acls& out) {
    for (const auto& [entry, path] : note.added) {
        store_acl(entry, path, *out.add_added());
    }
    for (const kafka::acl& entry : note.disowned) {
        store_acl(entry, {}, *out.add_disowned());
    }
    for (const auto& [entry, path] : note.held) {
        store_acl(entry, path, *out.add_held());
    }
    for (const kafka::acl& entry : note.dropped) {
        store_acl(entry, {}, *out.add_dropped());
    }
}

acl_note load(const stored::Acls& in) {
    acl_note note;
    for (const stored::Acl& entry : in.added()) {
        note.added[load_acl(entry)] = {entry.clusters().begin(), entry.clusters().end()};
    }
    for (const stored::Acl& entry : in.disowned()) {
        note.disowned.insert(load_acl(entry));
    }
    for (const stored::Acl& entry : in.held()) {
        note.held[load_acl(entry)] = {entry.clusters().begin(), entry.clusters().end()};
    }
    for (const stored::Acl& entry : in.dropped()) {
        note.dropped.insert(load_acl(entry));
    }
    return note;
}

}  // namespace ferry::checkpoint
