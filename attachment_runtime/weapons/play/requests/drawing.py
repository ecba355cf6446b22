"""Which weapon is in hand, and when it is ready. No way of getting one there is quicker than a switch."""

from msgspec.structs import replace

from ....builds.build import Outfit
from ..handling import Handling
from ..hands import Hands
from ..transaction import Refused, Transaction, unusable
from ..wearing import Held, outfit_problems


def assign(tx: Transaction, guid: str) -> None:
    """Add a weapon to those that the character carries. A first one is drawn, if the outfit allows."""
    character = tx.character
    if guid not in character.weapons:
        tx.put(tx.player, character, weapons=(*character.weapons, guid))
    if character.off_hand == guid:
        take_in_off_hand(tx, None)
    if character.active == guid:
        activate(tx, guid)
        check_hands(tx)
    elif not character.weapons:
        draw_if_allowed(tx, guid)
    else:
        _charge_for_holstering(tx)
    tx.actor = guid


def draw_if_allowed(tx: Transaction, guid: str, off_hand: bool = False) -> None:
    writes = dict(tx.writes)
    try:
        (take_in_off_hand if off_hand else activate)(tx, guid)
        check_hands(tx)
    except Refused:
        tx.writes = writes


def unassign(tx: Transaction, guid: str) -> None:
    """Take a weapon from the character. One that is in hand leaves it at once."""
    if tx.character.active == guid:
        activate(tx, None)
    elif tx.character.off_hand == guid:
        take_in_off_hand(tx, None)
    at, hands = _hands_now(tx)
    if hands.weapon == guid:
        active = tx.character.active
        if (stowed_at := at + hands.time_to_holster) > tx.private.stowed_at:
            tx.put(tx.player, tx.private, let_go=guid, stowed_at=stowed_at)
        tx.put(tx.player, tx.private, hands=Hands(), switched_at=at, drawn_at=at + _draw_time(tx, active))
    tx.put(tx.player, tx.character, weapons=tuple(other for other in tx.character.weapons if other != guid))


def activate(tx: Transaction, guid: str | None) -> None:
    """Start towards another weapon. That ends aiming, and a reload without moving any round."""
    at, hands = _hands_now(tx)
    tx.put(
        tx.player, tx.private, hands=hands, switched_at=at, drawn_at=at + hands.time_to_draw(guid, _draw_time(tx, guid))
    )
    tx.put(tx.player, tx.character, active=guid, aiming=False, reload=None)
    if (other := tx.character.off_hand) and (other == guid or tx.handling_of(guid).two_handed):
        take_in_off_hand(tx, None)
    _charge_for_holstering(tx)


def take_in_off_hand(tx: Transaction, guid: str | None) -> None:
    """Neither hand is ready until this one has put its weapon away and drawn the other."""
    if guid and guid == tx.character.active:
        activate(tx, None)
    at, hands = _hands_now(tx)
    at = max(at, tx.private.off_hand_at) + (hands.time_to_holster if hands.weapon == guid else 0.0)
    at += _draw_time(tx, tx.character.off_hand) + _draw_time(tx, guid)
    tx.put(tx.player, tx.private, off_hand_at=at)
    tx.put(tx.player, tx.character, off_hand=guid, reload=None)


def check_outfit(tx: Transaction, before: Outfit, held_before: Held) -> None:
    """Refuse new problems. What was already wrong, as after a pack has changed, is no request's fault."""
    if problems := outfit_problems(tx.outfit, tx.held, tx.catalog, tx.policy.hints):
        known = outfit_problems(before, held_before, tx.catalog) if before.root == tx.outfit.root else ()
        excused = {(each.code, each.path, each.other) for each in known}
        if fresh := [each for each in problems if (each.code, each.path, each.other) not in excused]:
            raise unusable(fresh)


def check_hands(tx: Transaction) -> None:
    """Refuse what the character cannot hold together, or in that outfit."""
    check_outfit(tx, tx.outfit, ())
    character = tx.character
    if character.off_hand:
        if not tx.handling_of(character.off_hand).off_hand:
            raise Refused("no_capability", "That weapon cannot be held in the off hand.")
        if tx.handling_of(character.active).two_handed:
            raise Refused("hands_full", "The weapon in your main hand takes both.")


def change_in_hand(tx: Transaction, guid: str, handling: Handling) -> None:
    """A build with rounds of its own is another weapon, even on the same actor, so it takes as long as a switch."""
    at, hands = _hands_now(tx)
    if hands.weapon == guid:
        _wait_until(tx, at + hands.time_to_holster + handling.draw_time)


def extend_waits(tx: Transaction, guid: str) -> None:
    """After an edit of a weapon in hand, a draw or a reload takes as long as the slower of the two builds needs."""
    private, character, handling = tx.private, tx.character, tx.handling_of(guid)
    if guid == character.active:
        drawn_at = private.switched_at + private.hands.time_to_draw(guid, handling.draw_time)
        if drawn_at > private.drawn_at:
            tx.put(tx.player, private, drawn_at=drawn_at)
    elif tx.at < private.off_hand_at:
        tx.put(tx.player, private, off_hand_at=max(private.off_hand_at, tx.at + handling.draw_time))
    if (reload := character.reload) and reload.weapon == guid:
        seconds = handling.empty_reload_time if reload.empty else handling.reload_time
        if seconds > reload.seconds:
            tx.put(tx.player, tx.private, reloaded_at=private.reload_began + seconds)
            tx.put(tx.player, character, reload=replace(reload, seconds=seconds))


def _charge_for_holstering(tx: Transaction) -> None:
    """Whoever lets go of a weapon and takes it back has in effect holstered it."""
    private, character = tx.private, tx.character
    if private.let_go in character.weapons and character.active not in (None, private.let_go):
        _wait_until(tx, private.stowed_at + _draw_time(tx, character.active))


def _wait_until(tx: Transaction, time: float) -> None:
    if time > tx.private.cooled_at:
        tx.put(tx.player, tx.private, cooled_at=time)


def _hands_now(tx: Transaction) -> tuple[float, Hands]:
    private, active = tx.private, tx.character.active
    at = max(tx.at, private.switched_at, private.used_at)
    return at, private.hands.after(at - private.switched_at, active, _draw_time(tx, active))


def _draw_time(tx: Transaction, weapon: str | None) -> float:
    return tx.handling_of(weapon).draw_time
