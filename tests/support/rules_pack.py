"""A small pack of rules alone, with one part for each kind of rule."""


def part(tags, *lines):
    return "\n".join(['kind = "part"', f"tags = {tags.split()}", *lines])


RULES_PACK = {
    "pack.toml": """
        format = 1
        stats.ergonomics = { min = 0, max = 100 }
        stats.capacity = { integer = true }
    """,
    "Carbine.toml": """
        kind = "weapon"
        tags = ["Weapon.Rifle"]
        capabilities = ["FireMode.Semi"]
        stats = { ergonomics = 50, recoil = 120, weight = 2.6 }
        slots = [
            { name = "top", tag = "Slot.Optic", socket = "rail_top", accepts = ["Part.Optic"], rail = [-0.02, 0.05] },
            { name = "handguard", accepts = ["Part.Handguard"], required = true, default = "Plain" },
            { name = "grip", tag = "Slot.Grip", accepts_parts = ["Grip"], required = true },
            { name = "stock", accepts = ["Part.Stock"] },
            { name = "muzzle", accepts_parts = ["Suppressor"] },
        ]
    """,
    "Scope4x.toml": part(
        "Part.Optic.Magnified",
        'name = "4x scope"',
        'conflicts_parts = ["Launcher"]',
        'modifiers = [{ stat = "ergonomics", add = -4 }, { stat = "weight", add = 0.5 }]',
    ),
    "RedDot.toml": part("Part.Optic", 'modifiers = [{ stat = "ergonomics", add = 2, when.all = ["Weapon.Rifle"] }]'),
    "Plain.toml": part("Part.Handguard", 'slots = [{ name = "left", accepts_parts = ["Light"] }]'),
    "Quad.toml": part(
        "Part.Handguard Part.Threaded",
        'slots = [{ name = "left", accepts = ["Part.Side"] }, { name = "right", accepts = ["Part.Side"] },',
        '  { name = "under", accepts_parts = ["Launcher", "Foregrip"], default = "Foregrip" }]',
    ),
    "Rail.toml": part("Part.Side", 'slots = [{ name = "mount", socket = "end", accepts_parts = ["Light"] }]'),
    "Light.toml": part("Part.Side", 'capabilities = ["Toggle.Light"]', 'modifiers = [{ stat = "weight", add = 0.1 }]'),
    "Foregrip.toml": part("Part.Under", 'modifiers = [{ stat = "recoil", percent = -10 }]'),
    "Launcher.toml": part("Part.Under"),
    "Grip.toml": part("Part.Grip"),
    "Thumbhole.toml": part("Part.Stock", 'blocks = ["Slot.Grip"]', 'modifiers = [{ stat = "recoil", percent = -15 }]'),
    "Suppressor.toml": part("Part.Muzzle", 'requires.all = ["Part.Threaded"]'),
    "Bullpup.toml": part(
        "Part.Stock",
        'requires.all = ["Weapon.Rifle"]',
        'replaces_tags = ["Weapon.Bullpup"]',
        "replaces_mesh = true",
        'slots = [{ name = "cheek", accepts_parts = ["Light"] }]',
    ),
}
