#include "broker/registry/settings.hpp"

#include "kafka/security/tls_config.hpp"

namespace ferry::broker::registry {

std::optional<settings> read_settings(const config::node& at) {
    if (!at.present()) {
        return std::nullopt;
    }
    settings found;
    at["listen"].required().read(found.listen);
    if (at["tls"].present()) {
        found.tls = kafka::read_tls_files(at["tls"]);
        if (!found.tls->has_identity()) {
            at["tls"].reject("needs a certificate and its key, or a keystore");
        }
    }
    for (const config::node& user : at["users"].entries()) {
        user.read(found.users[user.key()]);
    }

    const config::node broker = at["broker"];
    broker["bootstrap"].read(found.store.bootstrap);
    if (broker["tls"].present()) {
        found.store.tls = kafka::read_tls_files(broker["tls"]);
    }
    if (const config::node login = broker["sasl"]; login.present()) {
        using enum kafka::sasl_mechanism;
        found.store.sasl = kafka::sasl_settings{};
        login["mechanism"].required().read_choice(
            found.store.sasl->mechanism,
            {{"plain", plain}, {"scram-sha-256", scram_sha_256}, {"scram-sha-512", scram_sha_512}});
        login["username"].required().read(found.store.sasl->username);
        login["password"].required().read(found.store.sasl->password);
    }
    return found;
}

}  // namespace ferry::broker::registry
