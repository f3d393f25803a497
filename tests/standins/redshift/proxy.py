"""Checks and rewrites each statement on its way to PostgreSQL."""

import re
import socket
import socketserver
import struct
import threading
from contextlib import suppress

from standins.engine import ZONES
from standins.redshift.loading import copy_as_insert
from standins.redshift.masking import Masking
from standins.statement import NAME, RejectedError, Statement, literal

TOKENS = re.compile(
    r"""--[^\n]*|/\*.*?\*/|(?P<string>'(?:[^'\\]|\\.|'')*'|\$(\w*)\$.*?\$\2\$)|(?P<name>"(?:[^"]|"")*")""",
    re.S,
)
FUNCTIONS = """
    any array_to_string character chr collate cols convert_timezone current_database distkey
    format_encoding format_type from_hex getdate has_schema_privilege has_table_privilege json_parse
    json_serialize left md5 octet_length pg_backend_pid pg_get_late_binding_view_cols
    pg_get_userbyid pg_get_viewdef regexp_replace regexp_substr repeat sortkey split_part strpos
    to_hex varbyte varying
"""
NEVER = {
    r"\bis (not )?distinct from\b": "IS DISTINCT FROM is not supported",
    r"\barray ?\[": "Arrays are not supported",
    r"\bon commit\b|\bif not exists \S+ as\b": "This form of CREATE TABLE is not supported",
    r"^create (unique )?index\b": "CREATE INDEX is not supported",
    rf"^(delete from|update) {NAME} (as )?(?!set|where|using)\w": "The target takes no alias",
    r"^update .*\b(left|right|full) (outer )?join\b": "UPDATE takes no outer join",
    r"^alter table .* alter column \S+ (set data )?type (?!(character varying|varchar)\(\d+\)$)": (
        "Only the size of a VARCHAR can be altered"
    ),
    r"\bhas_table_privilege\b.*\bfrom svv_": "A leader-node function cannot read this table",
    r"\bpg_user\b.*\bsvv_|\bsvv_.*\bpg_user\b": "Only the leader node has pg_user",
    r"\bover \((partition|order) by (\d+|null|'\S+')[ ,)]": "A window takes no constant",
    r"\binterleaved sortkey ?\(([^,()]+,){8}": "An interleaved sort key has at most 8 columns",
}
LAYOUT = (
    r"\b(backup no|diststyle \w+|distkey ?\([^)]*\)"
    r"|(compound |interleaved )?sortkey( auto| ?\([^)]*\)))"
)
SPELLINGS = {
    r"\bvarchar ?\(max\)": "varchar(65535)",
    r"(?<!::)\b(text|varchar|character varying)\b(?= ?,| ?\)$)": "varchar(256)",
    r"\bvarbyte\b|\bbinary varying\(64000\)": '"binary varying(64000)"',
    r"\bformat_type\(": "type_name(",
    r"\bcollate\(": '"collate"(',
    r"\battencodingtype\b|\battsortkeyord\b": "0",
    r"\battisdistkey\b": "is_distkey(attrelid, attnum)",
    r"\bpg_catalog\.svv_": "svv_",
    r"\bwith no schema binding$": "",
}
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", None: "'"}
ESCAPES |= {f"{code:03o}": chr(code) for code in range(128)}


def read_string(token):
    if token[0] == "$":
        return token.split("$", 2)[2].rsplit("$", 2)[0]
    return re.sub(
        r"\\([01][0-7]{2}|.)|''", lambda m: ESCAPES.get(m[1], m[1]), token[1:-1], flags=re.S
    )


def read_name(token):
    """Even in quotes, ASCII letters fold to lower case."""
    return token[1:-1].replace('""', '"').encode().lower().decode()


def translate(sql, in_transaction, user, server):
    statement = Statement(sql, TOKENS, read_string, read_name)
    if statement.match("copy "):
        return copy_as_insert(statement, server.engine)
    if server.masking.define(statement):
        return "do 'begin end'"
    statement.reject(NEVER)
    statement.allow_functions(FUNCTIONS)
    if in_transaction:
        statement.reject(
            {r"^alter table .* alter column ": "ALTER COLUMN cannot run inside a transaction block"}
        )
    statement.name_subqueries()
    if statement.match("create "):
        statement.sub(
            r"\) ([\w ]*distkey \(([^)]*)\))",
            r", constraint distkey check (\2 is null or true)) \1",
        )
        statement.sub(LAYOUT, "")
    for pattern, replacement in SPELLINGS.items():
        if "varchar(256)" not in replacement or statement.match(rf"create table {NAME} \("):
            statement.sub(pattern, replacement)
    server.masking.apply(statement, user)
    return statement.restore()


class Session(socketserver.BaseRequestHandler):
    def handle(self):
        engine, self.in_transaction = self.server.engine, False
        with socket.create_connection(("127.0.0.1", engine.port)) as self.backend:
            for end in (self.request, self.backend):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client = self.request.makefile("rb")
            self.start_up(client)
            threading.Thread(target=self.relay_answers, daemon=True).start()
            with suppress(OSError):
                for kind, body in messages(client):
                    self.backend.sendall(message(kind, self.rewrite(kind, body)))
                self.backend.shutdown(socket.SHUT_RDWR)

    def start_up(self, client):
        """Forwards only the user and database, since PostgreSQL rejects the other parameters."""
        body = client.read(struct.unpack("!i", client.read(4))[0] - 4)
        words = body[4:].decode().split("\0")
        sent = dict(zip(words[::2], words[1::2], strict=False))
        self.user = sent["user"]
        kept = {"user": self.user, "database": sent["database"], "TimeZone": next(ZONES)}
        pairs = "".join(f"{name}\0{value}\0" for name, value in kept.items())
        self.backend.sendall(message(b"", body[:4] + pairs.encode() + b"\0"))

    def rewrite(self, kind, body):
        if kind != b"P":
            return body
        name, sql, rest = body.split(b"\0", 2)
        try:
            sql = translate(sql.decode(), self.in_transaction, self.user, self.server)
        except RejectedError as error:
            sql = f"select refuse({literal(str(error))})"
        return b"\0".join([name, sql.encode(), rest])

    def relay_answers(self):
        pending = []
        with suppress(OSError):
            for kind, body in messages(self.backend.makefile("rb")):
                if kind == b"Z":
                    self.in_transaction = body != b"I"
                elif body.startswith(b"server_version\0"):
                    body = b"server_version\x008.0.2\0"
                pending.append(message(kind, body))
                if kind in b"ZRE":  # the client waits for one of these
                    self.request.sendall(b"".join(pending))
                    pending.clear()
            self.request.shutdown(socket.SHUT_RDWR)


def messages(stream):
    while len(head := stream.read(5)) == 5:
        yield head[:1], stream.read(struct.unpack("!i", head[1:])[0] - 4)


def message(kind, body):
    return kind + struct.pack("!i", len(body) + 4) + body


def server(engine):
    listener = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Session)
    listener.engine, listener.daemon_threads = engine, True
    listener.masking = Masking(engine)
    return listener
