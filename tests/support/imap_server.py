"""A private Dovecot on loopback, with a self-signed certificate. It accepts any user name with `PASSWORD`."""

import grp
import itertools
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from imapclient import IMAPClient

PASSWORD = "pässword1"
_STARTUP_TIMEOUT_SECONDS = 20

_COMMON_CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
listen = 127.0.0.1
protocols = imap
ssl = required
auth_failure_delay = 0
first_valid_uid = 1
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {starttls_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
namespace inbox {{
  inbox = yes
  mailbox Unsent {{
    auto = create
    special_use = \\Drafts
  }}
  mailbox Sent {{
    auto = create
    special_use = \\Sent
  }}
}}
"""
_CONFIG_BY_VERSION = {
    "2.3": """
ssl_cert = <{root}/certificate.pem
ssl_key = <{root}/key.pem
mail_location = maildir:{root}/mail/%u
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/mail/%u
}}
""",
    "2.4": """
dovecot_config_version = 2.4.0
dovecot_storage_version = 2.4.0
ssl_server_cert_file = {root}/certificate.pem
ssl_server_key_file = {root}/key.pem
mail_driver = maildir
mail_path = {root}/mail/%{{user}}
mail_home = {root}/mail/%{{user}}
mail_uid = {user}
mail_gid = {group}
passdb static {{
  password = {password}
}}
userdb static {{
}}
""",
}


class ImapServer:
    """`port` speaks TLS, and `starttls_port` offers STARTTLS."""

    def __init__(self):
        self._account = (
            pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        )  # Dovecot refuses root.
        self._root = Path(tempfile.mkdtemp(prefix="harken-imap-"))
        self.certificate_path = self._root / "certificate.pem"
        self.port, self.starttls_port = _reserve_ports(2)
        executable = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
        assert executable, "dovecot is not installed; `./run setup` installs it"
        version = subprocess.run([executable, "--version"], capture_output=True, text=True, check=True).stdout[:3]
        self._write_certificate()
        self._file_numbers = itertools.count(1_000_000_000)  # Dovecot assigns UIDs in the order of the file names.
        (self._root / "mail").mkdir()
        config = (_CONFIG_BY_VERSION[version] + _COMMON_CONFIG).format(
            root=self._root,
            user=self._account.pw_name,
            group=grp.getgrgid(self._account.pw_gid).gr_name,
            password=PASSWORD,
            port=self.port,
            starttls_port=self.starttls_port,
        )
        (self._root / "dovecot.conf").write_text(config, encoding="utf-8")
        self._transfer_ownership(self._root)
        identity = {"user": self._account.pw_uid, "group": self._account.pw_gid} if os.getuid() == 0 else {}
        self._process = subprocess.Popen([executable, "-F", "-c", self._root / "dovecot.conf"], cwd="/", **identity)
        self._wait_until_listening()

    def get_settings(self, username):
        """Return the `[skills.mail]` table for the account `username`."""
        server = f"127.0.0.1:{self.port}"
        return {"enabled": True, "server": server, "username": username, "certificate": str(self.certificate_path)}

    @contextmanager
    def connect(self, username):
        """Yield a second client, which stands for the user's mail program."""
        context = ssl.create_default_context(cafile=self.certificate_path)
        with IMAPClient("127.0.0.1", self.port, ssl_context=context, timeout=30) as client:
            client.plain_login(username, PASSWORD)
            yield client

    def deliver_messages(self, username, messages, mailbox=""):
        """Store (content, timestamp, maildir flags) triples. APPEND is slower, and rejects a future timestamp."""
        maildir = self._root / "mail" / username / (mailbox and f".{mailbox}")
        for name in ("cur", "new", "tmp"):
            (maildir / name).mkdir(parents=True, exist_ok=True)
        for content, timestamp, flags in messages:
            path = maildir / "cur" / f"{next(self._file_numbers)}.test:2,{flags}"
            path.write_bytes(content)
            os.utime(path, (timestamp, timestamp))
        self._transfer_ownership(self._root / "mail" / username)

    def close(self):
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self._root, ignore_errors=True)

    def _write_certificate(self):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
        command += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
        subprocess.run(command.split(), cwd=self._root, capture_output=True, check=True)

    def _transfer_ownership(self, directory):
        for path in (directory, *directory.rglob("*")) if os.getuid() == 0 else ():
            os.lchown(path, self._account.pw_uid, self._account.pw_gid)

    def _wait_until_listening(self):
        deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.02)
        self.close()
        raise RuntimeError(f"Dovecot did not listen on port {self.port}; exit status {self._process.returncode}")


def _reserve_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports
