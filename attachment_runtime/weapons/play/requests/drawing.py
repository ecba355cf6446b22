"""Giving weapons to a character and taking them away, and what it may hold together."""

from ....builds.build import Outfit
from ..transaction import Refused, Transaction, unusable
from ..wearing import Held, outfit_problems
from . import actions


def assign(tx: Transaction, guid: str) -> None:
    """Add a weapon to those that the character carries. A first one is drawn, if the outfit allows."""
    character = tx.character
    if guid not in character.weapons:
        tx.put(tx.player, character, weapons=(*character.weapons, guid))
    if character.off_hand == guid:
        actions.switch_off_hand(tx, None)
    if character.active == guid:
        draw(tx, guid)
    elif not character.weapons:
        draw_if_allowed(tx, guid)
    else:
        actions.charge_for_holstering(tx)
    tx.actor = guid


def draw(tx: Transaction, guid: str | None, off_hand: bool = False) -> None:
    """Draw a weapon, or with None only holster. Refuses what the other hand or the outfit rules out."""
    (actions.switch_off_hand if off_hand else actions.switch_main_hand)(tx, guid)
    if guid:
        check_hands(tx)


def draw_if_allowed(tx: Transaction, guid: str, off_hand: bool = False) -> None:
    """As `draw`, but a weapon that may not be drawn stays holstered, and the request goes on."""
    writes = dict(tx.writes)
    try:
        draw(tx, guid, off_hand)
    except Refused:
        tx.writes = writes


def unassign(tx: Transaction, guid: str) -> None:
    """Take a weapon from the character."""
    actions.let_go(tx, guid)
    tx.put(tx.player, tx.character, weapons=tuple(other for other in tx.character.weapons if other != guid))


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
