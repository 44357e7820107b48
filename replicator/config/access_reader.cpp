#include "replicator/config/access_reader.hpp"

#include <algorithm>
#include <cctype>

#include "kafka/security/tls_config.hpp"

namespace ferry::replicator {
namespace {

bool is_fit_token(std::string_view token) {
    return token.size() >= token_length_min &&
           std::ranges::all_of(token, [](unsigned char each) { return std::isgraph(each) != 0; });
}

known_caller read_caller(const config::node& item, const access_settings& access) {
    known_caller caller;
    const config::node token = item["token"];
    const config::node subject = item["subject"];
    item["role"]
        .required("read or operate")
        .read_choice(caller.role, {{"read", caller_role::read}, {"operate", caller_role::operate}});
    if (item.is_map() && token.present() == subject.present()) {
        item.reject("a caller has either a `token`, or the `subject` of its certificate");
    }
    if (token.read(caller.token) && !is_fit_token(caller.token.reveal().value_or(""))) {
        token.reject(fmt::format(
            "a token has at least {} ASCII characters, and no space; `openssl rand -hex 32` makes one",
            token_length_min));
    }
    if (subject.read(caller.subject) && !caller.subject.contains('=')) {
        subject.reject("write it as `openssl x509 -noout -subject -nameopt RFC2253` does: CN=ann,O=Example");
    }
    if (subject.present() && (!access.tls || access.tls->ca_file.empty())) {
        subject.reject("needs tls.ca, the CA that issues the callers' certificates");
    }
    caller.name = caller.subject;
    (token.present() ? item["name"].required("what the log calls this caller") : item["name"])
        .read(caller.name);
    return caller;
}

}  // namespace

access_settings read_access(const config::node& at) {
    access_settings access;
    if (const config::node tls = at["tls"]; tls.present()) {
        access.tls = kafka::read_tls_files(tls);
        if (tls.is_map() && !tls["certificate"].present() && !tls["keystore"].present()) {
            tls.reject("needs `certificate` and `key`, or a `keystore`");
        }
    }
    // An empty list would read as "nobody", and mean "anybody".
    const config::node callers = at["callers"];
    for (const config::node& item :
         (callers.present() ? callers.required("list who may call, or remove the key") : callers).items()) {
        known_caller caller = read_caller(item, access);
        const auto same_proof = [&](const known_caller& other) {
            return other.token == caller.token && other.subject == caller.subject;
        };
        if (std::ranges::any_of(access.callers, same_proof)) {
            item.reject("an earlier caller has the same token or subject; give each its own");
        }
        access.callers.push_back(std::move(caller));
    }
    if (access.tls && !access.tls->ca_file.empty() && !callers.present()) {
        at["tls"]["ca"].reject("keeps nobody out by itself; list the certificates' subjects under `callers`");
    }
    at["insecure"].read(access.insecure);
    return access;
}

result<> check_control_exposure(const address& listen, const access_settings& access) {
    if (listen.is_loopback() || access.insecure || (access.tls && !access.callers.empty())) {
        return {};
    }
    return fail(
        error_kind::invalid,
        "control.listen: other machines reach {}, and {}. Set control.tls and control.callers, or allow "
        "it with `insecure: true` under `control`, or --control-insecure",
        listen.text(),
        access.callers.empty() ? "anybody could pause a flow or fail it over"
                               : "the callers' tokens would travel unencrypted");
}

}  // namespace ferry::replicator
