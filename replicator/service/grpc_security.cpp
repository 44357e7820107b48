#include "replicator/service/grpc_security.hpp"

#include <grpc/grpc_security.h>

#include "base/invariant.hpp"
#include "base/log.hpp"
#include "kafka/security/key_material.hpp"
#include "kafka/security/tls_server.hpp"

namespace ferry::replicator {
namespace {

result<kafka::pem_texts> read_listener_files(const kafka::tls_settings& files) {
    // gRPC would not say what it dislikes about a certificate.
    TRY(kafka::tls_server::create({files}));
    return kafka::read_as_pem(files);
}

// gRPC's own file watcher reads neither key stores nor encrypted keys. Its C API takes a callback.
class reloading_credentials final : public grpc::ServerCredentials {
public:
    reloading_credentials(kafka::tls_settings files, std::string fingerprint, kafka::pem_texts first)
        : files_{std::move(files)}, fingerprint_{std::move(fingerprint)}, unsent_{std::move(first)} {}

    void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>& /*unused*/) override {
        INVARIANT(false, "callers are admitted by call_bridge");
    }

private:
    int AddPortToServer(const std::string& address, grpc_server* server) override {
        grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
            grpc_ssl_server_credentials_create_options_using_config_fetcher(
                files_.ca_file.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                       : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY,
                [](void* self, grpc_ssl_server_certificate_config** config) {
                    return static_cast<reloading_credentials*>(self)->fetch(*config);
                },
                this));
        const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
        grpc_server_credentials_release(credentials);
        return port;
    }

    grpc_ssl_certificate_config_reload_status fetch(grpc_ssl_server_certificate_config*& config) {
        const std::lock_guard lock{mutex_};
        if (std::string found = kafka::fingerprint_of_files(files_); found != fingerprint_) {
            fingerprint_ = std::move(found);
            if (auto loaded = read_listener_files(files_)) {
                unsent_ = *std::move(loaded);
                log::info("control: new connections use the changed certificate files");
            } else {
                log::warning("control: the former certificates stay in use: {}", loaded.error().message);
            }
        }
        const std::optional<kafka::pem_texts> texts = std::exchange(unsent_, std::nullopt);
        if (!texts) {
            return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
        }
        const grpc_ssl_pem_key_cert_pair identity{texts->key.c_str(), texts->certificates.c_str()};
        // gRPC 1.51 aborts without roots, even where it asks for no client certificate and never uses them.
        const std::string& roots = files_.ca_file.empty() ? texts->certificates : texts->trusted;
        config = grpc_ssl_server_certificate_config_create(roots.c_str(), &identity, 1);
        return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
    }

    kafka::tls_settings files_;
    std::mutex mutex_;
    std::string fingerprint_;
    std::optional<kafka::pem_texts> unsent_;
};

std::optional<std::string> subject_of_peer(const grpc::ServerContext& context) {
    const auto verified = context.auth_context();
    const auto found = verified ? verified->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME)
                                : std::vector<grpc::string_ref>{};
    if (found.empty()) {
        return std::nullopt;
    }
    const auto parsed =
        kafka::parse_key_store({found.front().data(), found.front().size()}, {}, kafka::store_use::trust);
    if (!parsed || parsed->certificates.empty()) {
        return std::nullopt;
    }
    return kafka::subject_of(*parsed->certificates.front());
}

}  // namespace

result<std::shared_ptr<grpc::ServerCredentials>> server_credentials(
    const std::optional<kafka::tls_settings>& tls) {
    if (!tls) {
        return grpc::InsecureServerCredentials();
    }
    std::string fingerprint = kafka::fingerprint_of_files(*tls);
    result<kafka::pem_texts> first = read_listener_files(*tls);
    if (!first) {
        return fail(first.error().within("control.tls"));
    }
    return std::make_shared<reloading_credentials>(*tls, std::move(fingerprint), *std::move(first));
}

caller_proof proof_of(const grpc::ServerContext& context) {
    caller_proof proof{.peer = context.peer(), .subject = subject_of_peer(context)};
    const auto& headers = context.client_metadata();
    if (const auto header = headers.find("authorization"); header != headers.end()) {
        proof.authorization.assign(header->second.data(), header->second.size());
    }
    return proof;
}

}  // namespace ferry::replicator
