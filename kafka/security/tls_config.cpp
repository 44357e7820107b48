#include "kafka/security/tls_config.hpp"

namespace ferry::kafka {

tls_settings read_tls_files(const config::node& at) {
    tls_settings tls;
    const config::node certificate = at["certificate"];
    const config::node key = at["key"];
    at["ca"].read_path(tls.ca_file);
    at["ca_password"].read(tls.ca_password);
    (key.present() ? certificate.required("a key needs its certificate") : certificate)
        .read_path(tls.certificate_file);
    (certificate.present() ? key.required("a certificate needs its key") : key).read_path(tls.key_file);
    at["key_password"].read(tls.key_password);
    if (at["keystore"].read_path(tls.keystore_file) && key.present()) {
        at["keystore"].reject("give either a keystore, or a certificate and its key");
    }
    at["keystore_password"].read(tls.keystore_password);
    return tls;
}

}  // namespace ferry::kafka
