# shellcheck shell=bash
# Set-up that the scripts share. Source it. Every function does nothing if its work is already done.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ferry
venv=$cache/venv

build_packages=(
    clang-19 cmake ninja-build mold ccache pkgconf python3
    libboost1.81-dev libssl-dev libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc
    prometheus-cpp-dev libyaml-cpp-dev libre2-dev libfmt-dev libcli11-dev
    libzstd-dev liblz4-dev libsnappy-dev libisal-dev libdeflate-dev zlib1g-dev libxxhash-dev
    libkrb5-dev nlohmann-json3-dev libsimdjson-dev libavro-dev libprotoc-dev
)
test_packages=(libgtest-dev libgmock-dev python3-venv kcat git openssl krb5-kdc krb5-admin-server krb5-user
    libsasl2-modules-gssapi-mit librdkafka-dev)
package_packages=(dpkg-dev file)
java_packages=(default-jdk-headless maven)
lint_packages=(clang-format-19 clang-tidy-19 libclang-19-dev llvm-19-dev shellcheck)
sanitizers_packages=(libclang-rt-19-dev llvm-19)
tools_packages=(chromium zsh fish systemd)
conda_packages=(
    buf=1.66.0 grpcurl=1.9.3 docker-compose=5.5.1
    kubernetes-helm=4.2.0 kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16
)

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s\n' "$*" >&2
    exit 1
}

# install_packages GROUP...: each of build, package, test, java, lint, sanitizers, tools.
install_packages() {
    local group package wanted=() missing=() as_root=()
    for group in "$@"; do
        case $group in
            build) wanted+=("${build_packages[@]}") ;;
            package) wanted+=("${package_packages[@]}") ;;
            test) wanted+=("${test_packages[@]}") ;;
            java) wanted+=("${java_packages[@]}") ;;
            lint) wanted+=("${lint_packages[@]}") ;;
            sanitizers) wanted+=("${sanitizers_packages[@]}") ;;
            tools) wanted+=("${tools_packages[@]}") ;;
            *) die "install_packages: no group is called $group" ;;
        esac
    done
    if ! command -v apt-get > /dev/null; then
        say "This system has no apt. Going on as if it had the likes of: ${wanted[*]}"
        return
    fi
    for package in "${wanted[@]}"; do
        if [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2> /dev/null) != installed ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)); then
        command -v sudo > /dev/null || die "There is no sudo. As root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq --yes --no-install-recommends "${missing[@]}" > /dev/null
}

# The Python tools, in a virtual environment that all checkouts share.
install_python_tools() {
    local requirements=$root/tests/requirements.txt
    mkdir -p "$cache"
    (
        flock 9
        if cmp --silent "$requirements" "$venv/requirements.txt" && [[ -x $venv/bin/python ]]; then
            exit 0
        fi
        say "Installing the Python tools in $venv"
        { [[ -x $venv/bin/pip && -x $venv/bin/python ]] || python3 -m venv --clear "$venv"; } &&
            "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements" &&
            cp "$requirements" "$venv/requirements.txt"
    ) 9> "$cache/venv.lock"
}

# Debian's Prometheus, unpacked in the cache: installing the package would start a service.
install_prometheus() {
    mkdir -p "$cache"
    (
        flock 9
        [[ ! -d $cache/prometheus ]] || exit 0
        if ! command -v apt-get > /dev/null; then
            say "This system has no apt. Going on as if prometheus and promtool were on the PATH"
            exit 0
        fi
        say "Unpacking Prometheus in $cache/prometheus"
        scratch=$(mktemp -d "$cache/prometheus.XXXXXX") && cd "$scratch" || exit
        trap 'rm -rf "$scratch"' EXIT
        # With lists of its own, apt needs no root and is never out of date.
        apt=(apt-get -qq -o "Dir::State::Lists=$scratch" -o "Dir::Cache=$scratch" -o APT::Sandbox::User="$(id -un)")
        mkdir partial && "${apt[@]}" update && "${apt[@]}" download prometheus &&
            dpkg-deb --extract prometheus_*.deb files && mv files/usr "$cache/prometheus"
    ) 9> "$cache/prometheus.lock"
}

# The programs that Debian lacks, from conda-forge. Tests find them with harness.tools.
install_conda_tools() {
    mkdir -p "$cache"
    (
        flock 9
        [[ $(cat "$cache/tools/wanted" 2> /dev/null) != "${conda_packages[*]}" ]] || exit 0
        command -v micromamba > /dev/null || die "Install micromamba, which fetches ${conda_packages[*]}"
        say "Installing ${conda_packages[*]} in $cache/tools"
        rm -rf "$cache/tools"
        micromamba create --yes --quiet --prefix "$cache/tools" --override-channels --channel conda-forge \
            "${conda_packages[@]}" > /dev/null &&
            echo "${conda_packages[*]}" > "$cache/tools/wanted"
    ) 9> "$cache/tools.lock"
}

# run_python MODULE [ARGUMENT...]: becomes that module of tests/.
run_python() {
    PYTHONPATH=$root/tests exec "$venv/bin/python" -m "$@"
}

# configure_release ON|OFF: with or without the unit tests.
configure_release() {
    cmake -S "$root" --preset release -DFERRY_TESTS="$1" --log-level=WARNING > /dev/null
}

build_release() {
    cmake --build "$root/build/release" --parallel "$(nproc)" "$@"
}

# build_preset PRESET TARGET
build_preset() {
    cmake -S "$root" --preset "$1" --log-level=WARNING > /dev/null &&
        cmake --build "$root/build/$1" --parallel "$(nproc)" --target "$2"
}

# All that is needed to get build/release/ferry on a fresh machine, and no more.
build_binary() {
    install_packages build || return
    [[ -f $root/build/release/build.ninja ]] || configure_release OFF || return
    say "Building ferry"
    build_release --target ferry
}
