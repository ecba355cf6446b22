"""The transitions of a player's action state machine. No other file starts, lengthens or ends an action.

No way of getting a weapon into the hand is quicker than a switch, and no edit of a weapon shortens a wait.
"""

from msgspec.structs import replace

from ..action import ACTION_RULES, Action, ActionKind, Track
from ..hands import HandState
from ..state import Reloading
from ..transaction import Refused, Transaction

ROUNDING = 1e-6
"""Times that are this close count as equal, since each is a sum of frame times."""


def start(tx: Transaction, kind: ActionKind, at: float, seconds: float, weapon: str | None = None) -> None:
    """Begin an action as its row of `ACTION_RULES` says, in place of the one on its track."""
    rule = ACTION_RULES[kind]
    if rule.while_busy != "start" and at < (ready_at := tx.private.ready_at):
        if rule.while_busy == "refuse" and at < ready_at - ROUNDING:
            raise Refused("not_ready", "The weapon is not ready.")
        at = ready_at
    if rule.ends_reload:
        end_reload(tx)
    _set(tx, rule.track, Action(kind, at, at + seconds, weapon))


def extend(tx: Transaction, track: Track, ends: float) -> None:
    """Make the action on a track last at least until `ends`."""
    if ends > (action := tx.private.action(track)).ends:
        _set(tx, track, replace(action, ends=ends))


def begin_reload(tx: Transaction, guid: str, loaded: int, at: float) -> None:
    """Start a reload, or its next shell, in a weapon that holds `loaded` rounds."""
    handling, number = tx.handling_of(guid), tx.private.reloads + 1
    seconds = handling.reload_time if loaded else handling.empty_reload_time
    tx.put(tx.player, tx.character, reload=Reloading(number, guid, seconds, not loaded, handling.by_shell))
    tx.put(tx.player, tx.private, reloads=number)
    start(tx, "reload", at, seconds)


def end_reload(tx: Transaction) -> None:
    """Stop any reload. This moves no rounds."""
    if (character := tx.character).reload:
        tx.put(tx.player, character, reload=None)


def switch_main_hand(tx: Transaction, guid: str | None) -> None:
    """Put away what the main hand holds, from however far it is raised, and draw another weapon."""
    at, hand = _main_hand_now(tx)
    tx.put(tx.player, tx.private, hands=hand)
    start(tx, "draw" if guid else "holster", at, hand.time_to_draw(guid, tx.handling_of(guid).draw_time))
    tx.put(tx.player, tx.character, active=guid, aiming=False)
    if (other := tx.character.off_hand) and (other == guid or tx.handling_of(guid).two_handed):
        switch_off_hand(tx, None)
    charge_for_holstering(tx)


def switch_off_hand(tx: Transaction, guid: str | None) -> None:
    """Change the off hand's weapon. Neither hand is ready until it has put one away and drawn the other."""
    if guid and guid == tx.character.active:
        switch_main_hand(tx, None)
    at, hand = _main_hand_now(tx)
    at = max(at, tx.private.action("off_hand").ends) + (hand.time_to_holster if hand.weapon == guid else 0.0)
    start(tx, "swap_off_hand", at, tx.handling_of(tx.character.off_hand).draw_time + tx.handling_of(guid).draw_time)
    tx.put(tx.player, tx.character, off_hand=guid)


def let_go(tx: Transaction, guid: str) -> None:
    """A weapon leaves its character. If it is in a hand, it leaves that at once, without being holstered."""
    if tx.character.active == guid:
        switch_main_hand(tx, None)
    elif tx.character.off_hand == guid:
        switch_off_hand(tx, None)
    at, hand = _main_hand_now(tx)
    if hand.weapon == guid:
        if at + hand.time_to_holster > tx.private.action("let_go").ends:
            start(tx, "let_go", at, hand.time_to_holster, guid)
        tx.put(tx.player, tx.private, hands=HandState())
        ends = at + tx.handling_of(tx.character.active).draw_time
        _set(tx, "main_hand", replace(tx.private.action("main_hand"), began=at, ends=ends))


def empty_hands(tx: Transaction) -> None:
    """Forget the weapons in both hands, before all that the player has is replaced."""
    switch_off_hand(tx, None)
    switch_main_hand(tx, None)
    tx.put(tx.player, tx.private, hands=HandState())
    _set(tx, "let_go", Action())


def charge_for_holstering(tx: Transaction) -> None:
    """Whoever lets go of a weapon and takes it back has in effect holstered it, and waits as long."""
    skipped = tx.private.action("let_go")
    if skipped.weapon and skipped.weapon in tx.character.weapons and tx.character.active not in (None, skipped.weapon):
        extend(tx, "weapon", skipped.ends + tx.handling_of(tx.character.active).draw_time)


def charge_for_new_build(tx: Transaction, guid: str, draw_time: float) -> None:
    """A build with rounds of its own is another weapon, even on the same actor, so it takes as long as a switch."""
    at, hand = _main_hand_now(tx)
    if hand.weapon == guid:
        extend(tx, "weapon", at + hand.time_to_holster + draw_time)


def charge_for_edit(tx: Transaction, guid: str) -> None:
    """After an edit of a weapon in hand, a draw or a reload takes as long as the slower of the two builds needs."""
    private, character, handling = tx.private, tx.character, tx.handling_of(guid)
    if guid == character.active:
        seconds = private.hands.time_to_draw(guid, handling.draw_time)
        extend(tx, "main_hand", private.action("main_hand").began + seconds)
    elif tx.at < private.action("off_hand").ends:
        extend(tx, "off_hand", tx.at + handling.draw_time)
    if (reload := character.reload) and reload.weapon == guid:
        seconds = max(reload.seconds, handling.empty_reload_time if reload.empty else handling.reload_time)
        extend(tx, "reload", private.action("reload").began + seconds)
        tx.put(tx.player, character, reload=replace(reload, seconds=seconds))


def _main_hand_now(tx: Transaction) -> tuple[float, HandState]:
    """When a switch would begin, and the main hand then. It cannot claim to be before the last switch or shot."""
    private, active = tx.private, tx.character.active
    switched_at = private.action("main_hand").began
    at = max(tx.at, switched_at, private.action("weapon").began)
    return at, private.hands.after(at - switched_at, active, tx.handling_of(active).draw_time)


def _set(tx: Transaction, track: Track, action: Action) -> None:
    private = tx.private
    tx.put(tx.player, private, actions={**private.actions, track: action})
