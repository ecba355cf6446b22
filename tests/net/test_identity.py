"""What a hostile server learns of a token is of no use anywhere else."""

import hashlib

import msgspec
import pytest

from attachment_runtime import WeaponSubsystem
from attachment_runtime.net import Authority, Replica, identity_of, upgraded_identity
from tests.support.multiplayer import Lobby

TOKEN = "correct horse battery staple"
DIGEST = hashlib.sha256(TOKEN.encode())


def handshake(authority, change=lambda data: data, **options):
    """The server's end once a client has tried to join, and all that the client sent."""
    weapons, sent = WeaponSubsystem(authority.weapons.catalog), []
    peer = authority.connect(lambda data: replica.receive(data))
    replica = Replica(weapons, lambda data: (sent.append(data), peer.receive(change(data))), **options)
    replica.on_closed.connect(lambda reason: None)
    for _ in range(4):
        weapons.update(0)
    return peer, sent


@pytest.fixture
def authority(catalog):
    return Authority(WeaponSubsystem(catalog))


def test_a_token_is_never_sent_and_its_proof_cannot_be_replayed(authority):
    peer, sent = handshake(authority, token=TOKEN)
    assert peer.player.identity == identity_of(TOKEN) == upgraded_identity(DIGEST.hexdigest()[:32])
    for secret in (TOKEN.encode(), DIGEST.digest()[:16], DIGEST.hexdigest()[:32].encode()):
        assert secret not in b"".join(sent)
    replay = authority.connect(lambda data: None)
    for data in sent:
        replay.receive(data)
    assert replay.closed == "The proof of your token is wrong." and peer.closed is None
    assert handshake(authority, token=peer.player.identity)[0].player.identity != peer.player.identity


def test_whoever_passes_a_proof_on_can_neither_read_nor_write(authority):
    to_client, to_server = [], []
    peer = authority.connect(lambda data: (to_client.append(data), replica.receive(data)))
    weapons = WeaponSubsystem(authority.weapons.catalog)
    replica = Replica(weapons, lambda data: (to_server.append(data), peer.receive(data)), name="Annabel", token=TOKEN)
    for _ in range(4):
        weapons.update(0)
        authority.weapons.update(0)
    replica.player.send("whisper")
    weapons.update(0.1)
    assert peer.closed is None and b"Annabel" not in b"".join(to_client) and b"whisper" not in b"".join(to_server)
    replica.receive(to_client[-1])
    peer.receive(to_server[-1])
    assert "changed on its way" in replica.closed and "changed on its way" in peer.closed

    peer, _ = handshake(authority, token=TOKEN)
    peer.receive(msgspec.msgpack.encode([]))
    assert "changed on its way" in peer.closed


def test_a_proof_is_refused_with_another_exchange_key_and_the_client_is_told(authority):
    def swap(data):
        fields = msgspec.msgpack.decode(data)
        return msgspec.msgpack.encode([None, bytes(range(32)), *fields[2:]]) if len(fields) == 4 else data

    peer = authority.connect(lambda data: replica.receive(data))
    replica = Replica(WeaponSubsystem(authority.weapons.catalog), lambda data: peer.receive(swap(data)), token=TOKEN)
    for _ in range(4):
        replica.weapons.update(0)
    assert peer.closed == replica.closed == "The proof of your token is wrong."


@pytest.mark.parametrize(("key", "signature"), [(b"short", bytes(64)), (bytes(32), b""), (bytes(32), bytes(64))])
def test_a_malformed_proof_is_refused(authority, key, signature):
    def forge(data):
        return msgspec.msgpack.encode([None, bytes(32), key, signature]) if data[0] == 0x94 else data

    assert handshake(authority, change=forge, token=TOKEN)[0].closed == "The proof of your token is wrong."


def test_credentials_wait_for_the_password(catalog):
    authority = Authority(WeaponSubsystem(catalog), password="open")
    peer, sent = handshake(authority, password="shut", token=TOKEN, ticket="admit one")
    assert peer.closed == "The password is wrong." and len(sent) == 2 and b"admit one" not in b"".join(sent)
    peer, sent = handshake(authority, password="open", token=TOKEN, ticket="admit one")
    assert peer.player.identity == identity_of(TOKEN) and b"admit one" in sent[2]


def test_a_lone_surrogate_in_a_reason_a_name_or_a_secret_breaks_nothing(catalog):
    lobby, odd = Lobby(catalog), "caf\udce9"
    ann = lobby.join(token=odd)
    lobby.weapons.veto = lambda player, request: odd
    result = ann.me.send("wave")
    lobby.settle()
    ann.peer.close(odd)
    lobby.settle()
    assert result.reason == ann.replica.closed == "caf\\udce9" and not lobby.weapons.players
    for option in ("name", "ticket"):
        with pytest.raises(ValueError, match="lone surrogate"):
            Replica(WeaponSubsystem(catalog), print, **{option: odd})
