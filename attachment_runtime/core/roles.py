"""The roles that a humanoid's joints can have. They are the bones of VRM 1.0, spelt as Python would."""

from itertools import pairwise

from .problems import suggest

SIDES = ("left", "right")
TORSO = ("hips", "spine", "chest", "upper_chest")
ARM = ("shoulder", "upper_arm", "lower_arm", "hand")
LEG = ("upper_leg", "lower_leg", "foot", "toes")
FINGERS = {
    "thumb": ("thumb_metacarpal", "thumb_proximal", "thumb_distal"),
    **{
        finger: (f"{finger}_proximal", f"{finger}_intermediate", f"{finger}_distal")
        for finger in ("index", "middle", "ring", "little")
    },
}
_PAIRED = (*ARM, *LEG, "eye", *(role for finger in FINGERS.values() for role in finger))
ROLES = (*TORSO, "neck", "head", "jaw", *(f"{side}_{role}" for side in SIDES for role in _PAIRED))
_CHAINS = [("upper_chest", *ARM), ("hips", *LEG), ("head", "eye"), *(("hand", *roles) for roles in FINGERS.values())]
PARENTS = {role: parent for parent, role in pairwise((*TORSO, "neck", "head", "jaw"))} | {
    f"{side}_{role}": parent if parent in ROLES else f"{side}_{parent}"
    for side in SIDES
    for chain in _CHAINS
    for parent, role in pairwise(chain)
}
"""What carries each role in a body, whatever a rig's own hierarchy. In `ROLES`, parents come first."""
_BY_LETTERS = {role.replace("_", ""): role for role in ROLES}


def find_role(name: str) -> str | None:
    """The role that "left_hand" or "leftHand" means."""
    return _BY_LETTERS.get(name.replace("_", "").lower())


def role_named(name: str) -> str:
    """As `find_role`, but raises a ValueError that suggests the nearest role."""
    if (role := find_role(name)) is None:
        raise ValueError(f'"{name}" is not a role.' + suggest(name, ROLES, "Roles"))
    return role
