"""MIT Kerberos's KDC, with a realm of its own on loopback."""

from pathlib import Path

from harness.ports import address, free_port
from harness.process import Process, run

REALM = "FERRY.TEST"

_CONFIG = """\
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1

[realms]
{realm} = {{
    kdc = {kdc}
}}
"""

_PROFILE = """\
[kdcdefaults]
kdc_listen = {kdc}
kdc_tcp_listen = {kdc}

[realms]
{realm} = {{
    database_name = {folder}/principals
    key_stash_file = {folder}/master.key
}}

[logging]
kdc = STDERR
"""


class Kdc:
    """A copy in another process can still add principals."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._port = free_port()
        self.config = folder / "krb5.conf"
        self.config.write_text(_CONFIG.format(realm=REALM, kdc=address(self._port)))
        profile = folder / "kdc.conf"
        profile.write_text(_PROFILE.format(realm=REALM, kdc=address(self._port), folder=folder))
        self.environment = {
            "KRB5_CONFIG": str(self.config),
            "KRB5_KDC_PROFILE": str(profile),
            "KRB5RCACHEDIR": str(folder),
        }
        run(["/usr/sbin/kdb5_util", "create", "-s", "-P", "master"], environment=self.environment)
        self._process: Process | None = None

    def start(self) -> None:
        if not (self._process and self._process.running):
            self._process = Process(["/usr/sbin/krb5kdc", "-n"], self._folder / "kdc.log", self.environment)
            self._process.start()
            self._process.wait_until_listening(self._port)

    def kill(self) -> None:
        if self._process:
            self._process.kill()

    def keytab(self, principal: str, *, ticket_seconds: int = 3600) -> Path:
        """Adds the principal, or gives it a new key that voids the keytab made before."""
        file = self._folder / f"{principal.replace('/', '_')}.keytab"
        file.unlink(missing_ok=True)
        for order in (
            f'addprinc -randkey -maxlife "{ticket_seconds} seconds" +requires_preauth {principal}',
            f"ktadd -k {file} {principal}",
        ):
            run(["/usr/sbin/kadmin.local", "-q", order], environment=self.environment)
        assert file.exists(), f"kadmin made no keytab for {principal}"
        return file

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_process": None}
